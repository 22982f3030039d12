// Lets a PC that has the key read and write memory and the control registers over UDP.
// After a reset it first runs the requests of a program that starts at power-up, if there is one.
module oclfpga_udp_bridge
  import oclfpga_board_pkg::*;
(
    input logic        clk_i,
    input logic        rst_i,
    input logic [63:0] key_i,

    input  udp_word_t   received_i,
    input  peer_t       source_i,
    output udp_word_t   sent_o,
    output peer_t       destination_o,
    output logic [15:0] sent_length_o,
    input  logic        sent_ready_i,

    output network_access_t memory_o,
    input  logic            burst_taken_i,
    input  logic            beat_done_i,
    input  logic [63:0]     beat_i,

    output word_access_t register_o,
    output logic         to_register_o,
    input  logic         register_done_i,
    input  logic [31:0]  register_i
);

  datagram_beat_t checked;
  datagram_beat_t queued;
  datagram_beat_t stored;
  datagram_beat_t reply;
  datagram_beat_t queued_reply;
  queue_index_t request_room;
  queue_index_t reply_room;
  logic drop;
  logic take;
  logic reply_taken;
  logic starting;
  logic idle;

  oclfpga_datagram_receiver u_receiver (
      .clk_i,
      .rst_i,
      .key_i,
      .word_i(received_i),
      .peer_i(source_i),
      .beat_o(checked),
      .drop_o(drop),
      .room_i(request_room)
  );

  oclfpga_datagram_queue u_requests (
      .clk_i,
      .rst_i,
      .beat_i(checked),
      .drop_i(drop),
      .room_o(request_room),
      .beat_o(queued),
      .take_i(take && !starting)
  );

  oclfpga_start_up u_start_up (
      .clk_i,
      .rst_i,
      .starting_o(starting),
      .valid_o   (stored.valid),
      .entry_o   ({stored.last, stored.data}),
      .take_i    (take),
      .idle_i    (idle)
  );

  oclfpga_datagram_runner u_runner (
      .starting_i  (starting),
      .idle_o      (idle),
      .request_i   (starting ? stored : queued),
      .take_o      (take),
      .reply_o     (reply),
      .reply_room_i(reply_room),
      .*
  );

  oclfpga_datagram_queue u_replies (
      .clk_i,
      .rst_i,
      .beat_i(reply),
      .drop_i(1'b0),
      .room_o(reply_room),
      .beat_o(queued_reply),
      .take_i(reply_taken)
  );

  oclfpga_datagram_sender u_sender (
      .clk_i,
      .rst_i,
      .beat_i  (queued_reply),
      .take_o  (reply_taken),
      .word_o  (sent_o),
      .peer_o  (destination_o),
      .length_o(sent_length_o),
      .ready_i (sent_ready_i)
  );

endmodule
