// Runs the requests of hw/boards/datagrams.py, a 64-bit beat at a time, and answers each. Memory is reached in bursts.
module oclfpga_datagram_runner
  import oclfpga_board_pkg::*;
(
    input  logic clk_i,
    input  logic rst_i,
    input  logic starting_i,  // the requests are the bitstream's own: each is in turn, and none is answered
    output logic idle_o,

    input  datagram_beat_t request_i,
    output logic           take_o,
    output datagram_beat_t reply_o,
    input  queue_index_t   reply_room_i,

    output network_access_t memory_o,
    input  logic            burst_taken_i,
    input  logic            beat_done_i,
    input  logic [63:0]     beat_i,

    output word_access_t register_o,
    output logic         to_register_o,
    input  logic         register_done_i,
    input  logic [31:0]  register_i
);

  localparam int HeaderBeats = 3;
  localparam int BareReplyBytes = 20;

  enum logic [3:0] {
    Peer,  // these three take the header
    Turn,
    Order,
    Decide,
    Store,
    Skip,  // to the end of the request
    AnswerPeer,
    AnswerTurn,
    AnswerUse,
    Load
  } state_q;

  peer_t peer_q;
  logic [31:0] tag_q;
  logic [31:0] address_q;
  logic [15:0] length_q;
  logic [7:0] operation_q;
  logic in_turn_q;
  logic ended_q;
  logic answers_q;

  // Until a PC is first heard, the count of writes counts cycles. So after a reset, no frame from before is in turn.
  logic [31:0] writes_q;
  logic has_heard_q;
  logic [15:0] use_q;  // even when no program holds the board. Each frame of its holder adds 2

  logic [16:0] span;  // from the start of the first beat to the last byte
  logic [13:0] left_q;  // beats to move, less one
  logic [13:0] unasked_q;  // likewise, of those that are in no burst yet
  logic [2:0] line_left;
  logic [7:0] bytes_q;
  logic [7:0] last_bytes;
  logic asking_q;
  logic is_memory;
  logic is_register;
  logic stores;
  logic loads;
  logic moved;
  logic [63:0] data;
  logic [63:0][63:0] description;

  assign description = $bits(description)'(Description);
  assign is_memory = operation_q inside {ReadMemory, WriteMemory};
  assign is_register = operation_q inside {ReadRegister, WriteRegister};

  logic [2:0] first_byte_q;
  logic fits;

  assign span = 17'(first_byte_q) + 17'(length_q) - 1'b1;
  assign last_bytes = 8'hff >> ~span[2:0];
  assign fits = length_q != 0 && (!is_register || span[16:3] == 0);
  assign stores = in_turn_q && fits && operation_q inside {WriteMemory, WriteRegister};
  assign loads = in_turn_q && fits && span[16:3] < 14'(DatagramBeats)
      && operation_q inside {ReadMemory, ReadRegister, ReadDescription};
  assign moved = state_q inside {Store, Load} && (beat_done_i || register_done_i || operation_q == ReadDescription);

  assign idle_o = state_q == Peer;
  assign take_o = state_q == Peer ? request_i.valid && reply_room_i >= queue_index_t'(HeaderBeats + DatagramBeats)
      : state_q inside {Turn, Order} || (!ended_q && (state_q == Skip || (state_q == Store && moved)));
  assign data = ended_q ? '0 : request_i.data;  // a write that is longer than its data goes on with zeros

  assign line_left = ~address_q[5:3];
  assign memory_o = '{
          valid: asking_q,
          write: operation_q[0],
          address: address_q[AddressBits-1:3],
          length: unasked_q > 14'(line_left) ? line_left : unasked_q[2:0],
          bytes: bytes_q,
          data: data
      };
  assign to_register_o = state_q inside {Store, Load} && is_register;
  assign register_o = '{
          write: operation_q[0],
          address: address_q & ~32'd3,
          bytes: address_q[2] ? bytes_q[7:4] : bytes_q[3:0],
          data: address_q[2] ? data[63:32] : data[31:0]
      };

  always_comb begin
    automatic logic [15:0] data_bytes = answers_q ? {left_q[12:0] + 1'b1, 3'b0} : '0;
    reply_o.valid = !starting_i && (state_q inside {AnswerPeer, AnswerTurn, AnswerUse} || (state_q == Load && moved));
    reply_o.last = state_q == Load ? left_q == 0 : state_q == AnswerUse && !answers_q;
    unique case (state_q)
      AnswerPeer: reply_o.data = {data_bytes + 16'(BareReplyBytes), peer_q};
      AnswerTurn: reply_o.data = {writes_q, tag_q};
      AnswerUse: reply_o.data = {16'b0, 16'(first_byte_q), length_q, use_q};
      default: reply_o.data = is_memory ? beat_i : is_register ? {2{register_i}} : description[address_q[8:3]];
    endcase
  end

  always_ff @(posedge clk_i) begin
    if (take_o) ended_q <= request_i.last;
    if (!has_heard_q) writes_q <= writes_q + 1'b1;

    if (burst_taken_i) begin
      address_q[31:3] <= {address_q[31:6] + 1'b1, 3'b0};
      unasked_q <= unasked_q - 14'(line_left) - 1'b1;
      asking_q <= unasked_q > 14'(line_left);
    end
    if (moved) begin
      left_q <= left_q - 1'b1;
      bytes_q <= left_q == 1 ? last_bytes : '1;
      if (operation_q == ReadDescription) address_q[8:3] <= address_q[8:3] + 1'b1;
    end

    unique case (state_q)
      Peer: begin
        peer_q <= request_i.data[$bits(peer_q)-1:0];
        if (take_o) state_q <= Turn;
      end
      Turn: begin
        state_q <= Order;
        tag_q <= request_i.data[31:0];
        in_turn_q <= starting_i || request_i.data[63:32] == writes_q;
        has_heard_q <= !starting_i;
      end
      Order: begin
        state_q <= Decide;
        {operation_q, length_q, address_q} <= request_i.data[55:0];
        first_byte_q <= request_i.data[2:0];
      end
      Decide: begin
        state_q <= stores ? Store : Skip;
        left_q <= span[16:3];
        unasked_q <= span[16:3];
        bytes_q <= (8'hff << first_byte_q) & (span[16:3] == 0 ? last_bytes : '1);
        asking_q <= stores && is_memory;
        answers_q <= loads;
        if (stores) writes_q <= writes_q + 1'b1;
        if (in_turn_q) use_q <= use_q + 16'd2;
        if (in_turn_q && operation_q == Claim) begin
          writes_q <= address_q;
          use_q <= 16'(length_q[0]);
        end
      end
      Store: if (moved && left_q == 0) state_q <= Skip;
      Skip: if (ended_q) state_q <= operation_q == KeepAlive ? Peer : AnswerPeer;
      AnswerPeer: state_q <= AnswerTurn;
      AnswerTurn: state_q <= AnswerUse;
      AnswerUse: begin
        state_q <= answers_q ? Load : Peer;
        asking_q <= answers_q && is_memory;
      end
      Load: if (moved && left_q == 0) state_q <= Peer;
      default: state_q <= Peer;
    endcase

    if (rst_i) begin
      state_q <= Peer;
      asking_q <= 1'b0;
      has_heard_q <= 1'b0;
      use_q <= '0;
    end
  end

`ifdef OCLFPGA_ASSERTIONS
  `OCLFPGA_ASSERT(a_beat_was_asked_for, beat_done_i |-> state_q inside {Store, Load} && is_memory)
  `OCLFPGA_ASSERT(no_burst_outlasts_its_request, asking_q |-> state_q inside {Store, Load})
`endif

endmodule
