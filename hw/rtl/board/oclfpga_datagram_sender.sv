// Turns a queue's datagrams into words for the UDP core, and adds each one's CRC. A datagram's first beat says where
// it goes and how long it is.
module oclfpga_datagram_sender
  import oclfpga_board_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input  datagram_beat_t beat_i,
    output logic           take_o,

    output udp_word_t   word_o,
    output peer_t       peer_o,
    output logic [15:0] length_o,
    input  logic        ready_i
);

  enum logic [1:0] {
    Address,
    FirstHalf,
    SecondHalf,
    Check
  } state_q;

  logic [31:0] crc_q;
  logic [31:0] crc_d;
  logic has_room;

  oclfpga_word_crc u_crc (
      .crc_i (crc_q),
      .word_i(word_o.data),
      .crc_o (crc_d)
  );

  assign has_room = !word_o.valid || ready_i;
  assign take_o = has_room && (state_q == SecondHalf || (state_q == Address && beat_i.valid));

  always_ff @(posedge clk_i) begin
    if (has_room) begin
      word_o.valid <= state_q != Address;
      word_o.last <= state_q == Check;
      word_o.data <= state_q == Check ? ~crc_d : state_q == FirstHalf ? beat_i.data[31:0] : beat_i.data[63:32];
      crc_q <= word_o.valid ? crc_d : '1;
      unique case (state_q)
        Address: begin
          if (beat_i.valid) state_q <= FirstHalf;
          {length_o, peer_o} <= beat_i.data;
        end
        FirstHalf: state_q <= SecondHalf;
        SecondHalf: state_q <= beat_i.last ? Check : FirstHalf;
        Check: state_q <= Address;
      endcase
    end
    if (rst_i) begin
      state_q <= Address;
      word_o.valid <= 1'b0;
    end
  end

`ifdef OCLFPGA_ASSERTIONS
  `OCLFPGA_ASSERT(a_word_holds_until_taken, word_o.valid && !ready_i |=> $stable({word_o, peer_o, length_o}))
  `OCLFPGA_ASSERT(a_datagram_has_no_gap, word_o.valid && !word_o.last |=> word_o.valid)
`endif

endmodule
