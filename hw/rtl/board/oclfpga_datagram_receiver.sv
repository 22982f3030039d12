// Turns the words of UDP datagrams into beats for a queue, with the sender's address in place of the key. A datagram
// is kept only if its key and its CRC are right, it has a whole header, and all of it found room. The network cannot
// wait, so every word is taken.
module oclfpga_datagram_receiver
  import oclfpga_board_pkg::*;
(
    input logic        clk_i,
    input logic        rst_i,
    input logic [63:0] key_i,

    input udp_word_t word_i,
    input peer_t     peer_i,

    output datagram_beat_t beat_o,
    output logic           drop_o,
    input  queue_index_t   room_i
);

  udp_word_t word_q;
  peer_t peer_q;
  // A beat waits here until the next word has come, which keeps the CRC out of the queue and shows which is the last.
  logic [63:0] recent_q;
  logic [1:0] beats_q;  // that have begun, up to a header's
  logic is_second_half_q;
  logic is_spoilt_q;
  logic ends_beat;
  logic is_key;
  logic spoils;
  logic is_whole;
  logic [31:0] crc_q;
  logic [31:0] crc_d;

  oclfpga_word_crc u_crc (
      .crc_i (crc_q),
      .word_i(word_q.data),
      .crc_o (crc_d)
  );

  assign ends_beat = word_q.valid && !is_second_half_q && beats_q != 0;
  assign is_key = beats_q == 1;
  assign spoils = is_spoilt_q || (ends_beat && (room_i == 0 || (is_key && recent_q != key_i)));
  assign is_whole = ends_beat && &beats_q && word_q.data == ~crc_q;
  assign beat_o = '{
          valid: ends_beat && !spoils && (!word_q.last || is_whole),
          last: word_q.last,
          data: is_key ? 64'(peer_q) : recent_q
      };
  assign drop_o = word_q.valid && word_q.last && !beat_o.valid;

  always_ff @(posedge clk_i) begin
    word_q <= word_i;
    peer_q <= peer_i;
    if (word_q.valid) begin
      recent_q <= {word_q.data, recent_q[63:32]};
      crc_q <= crc_d;
      is_second_half_q <= !is_second_half_q;
      is_spoilt_q <= spoils;
      if (!is_second_half_q && !(&beats_q)) beats_q <= beats_q + 1'b1;
    end
    if (rst_i || (word_q.valid && word_q.last)) begin
      crc_q <= '1;
      beats_q <= '0;
      is_second_half_q <= 1'b0;
      is_spoilt_q <= 1'b0;
    end
  end

endmodule
