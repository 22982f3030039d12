// A queue of datagrams in block RAM. One is written behind the queue, and joins it with its last beat, so the reader
// gets a beat in every cycle of a datagram.
module oclfpga_datagram_queue
  import oclfpga_board_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input  datagram_beat_t beat_i,
    input  logic           drop_i,  // forget the unfinished datagram
    output queue_index_t   room_o,  // in beats

    output datagram_beat_t beat_o,
    input  logic           take_i
);

  (* no_rw_check *) logic [64:0] entries[DatagramQueueBeats];
  logic [64:0] entry_q;
  logic valid_q;
  queue_index_t head_q;
  queue_index_t head_d;
  queue_index_t whole_q;
  queue_index_t tail_q;

  assign head_d = take_i ? head_q + 1'b1 : head_q;
  assign room_o = head_q + ~tail_q;
  assign beat_o = {valid_q, entry_q};

  always_ff @(posedge clk_i) begin
    if (beat_i.valid) begin
      entries[tail_q] <= {beat_i.last, beat_i.data};
      tail_q <= tail_q + 1'b1;
      if (beat_i.last) whole_q <= tail_q + 1'b1;
    end
    if (drop_i) tail_q <= whole_q;

    entry_q <= entries[head_d];
    valid_q <= head_d != whole_q;
    head_q <= head_d;
    if (rst_i) begin
      head_q <= '0;
      whole_q <= '0;
      tail_q <= '0;
      valid_q <= '0;
    end
  end

`ifdef OCLFPGA_ASSERTIONS
  `OCLFPGA_ASSERT(a_beat_finds_room, beat_i.valid |-> room_o != 0 && !drop_i)
  `OCLFPGA_ASSERT(only_a_whole_datagram_is_read, take_i |-> valid_q)
`endif

endmodule
