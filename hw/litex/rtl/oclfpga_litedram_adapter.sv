// Joins the SoC's AXI master, and the PC's single words, to a native port of LiteDRAM of any width.
//
// A burst is walked a piece at a time. A piece is the narrower of a beat and a word of the port, so both are made of
// whole pieces. The port runs its commands in order, so a write is answered as soon as it is queued. The port waits for
// neither kind of data: a write is queued with its word, and a read only when there is room for its word.
module oclfpga_litedram_adapter #(
    parameter int          PortBits  = 128,  // a power of two, from 8
    parameter logic [31:0] FirstWord = '0    // of the port: where the SoC's memory starts
) (
    input logic clk_i,
    input logic rst_i,

    // A burst is one aligned beat, or a whole line.
    input  logic        read_valid_i,
    output logic        read_ready_o,
    input  logic [29:0] read_address_i,
    input  logic        read_line_i,
    output logic        read_beat_valid_o,
    output logic        read_beat_last_o,
    output logic [63:0] read_beat_o,
    input  logic        write_valid_i,
    output logic        write_ready_o,
    input  logic [29:0] write_address_i,
    input  logic        write_line_i,
    input  logic        write_beat_valid_i,
    output logic        write_beat_ready_o,
    input  logic [63:0] write_beat_i,
    input  logic [ 7:0] write_bytes_i,
    output logic        written_o,

    // The PC's request holds until it is taken. What it reads comes later, in `read_beat_o`.
    input  logic        pc_valid_i,
    output logic        pc_ready_o,
    input  logic        pc_write_i,
    input  logic [29:3] pc_address_i,
    input  logic [63:0] pc_beat_i,
    input  logic [ 7:0] pc_bytes_i,
    output logic        pc_beat_valid_o,

    output logic                  command_valid_o,
    input  logic                  command_ready_i,
    output logic                  command_write_o,
    output logic [          31:0] command_address_o,
    input  logic                  write_word_ready_i,
    output logic [  PortBits-1:0] write_word_o,
    output logic [PortBits/8-1:0] write_word_bytes_o,
    input  logic                  read_word_valid_i,
    input  logic [  PortBits-1:0] read_word_i
);

  localparam int BeatBytes = 8;
  localparam int LineBytes = 64;
  localparam int PortBytes = PortBits / 8;
  localparam int PieceBytes = PortBytes < BeatBytes ? PortBytes : BeatBytes;
  localparam int PieceBits = 8 * PieceBytes;
  localparam int WordPieces = PortBytes / PieceBytes;
  localparam int PiecesInFlight = 32;  // more than the cycles that LiteDRAM takes to answer
  localparam int LongestRun = 8;  // of bursts in one direction, while the other waits

  typedef logic [$clog2(WordPieces):0] place_t;  // of a piece in its word

  typedef struct packed {
    logic [29:0] address;
    logic        line;
  } burst_t;

  // The next burst. The PC comes first, since its bridge may be unable to wait. Turning the chip round takes as long as
  // two lines, so reads and writes go in runs.

  burst_t next_read;
  burst_t next_write;
  burst_t burst_q;  // its address is that of the piece in hand
  logic busy_q;
  logic writing_q;
  logic for_pc_q;
  logic starts_word_q;
  logic [$clog2(LongestRun):0] run_q;
  logic no_read;
  logic no_write;
  logic reads_full;
  logic writes_full;
  logic is_free;
  logic takes_pc;
  logic takes_read;
  logic takes_write;
  logic prefers_write;
  logic run_is_over;
  logic steps;
  logic ends_beat;
  logic ends_word;
  logic ends_burst;

  assign read_ready_o = !reads_full;
  assign write_ready_o = !writes_full;

  oclfpga_fifo #(
      .Width($bits(burst_t))
  ) u_reads (
      .clk_i,
      .clear_i(rst_i),
      .push_i (read_valid_i && read_ready_o),
      .data_i ({read_address_i, read_line_i}),
      .pop_i  (takes_read),
      .data_o (next_read),
      .empty_o(no_read),
      .full_o (reads_full)
  );

  oclfpga_fifo #(
      .Width($bits(burst_t))
  ) u_writes (
      .clk_i,
      .clear_i(rst_i),
      .push_i (write_valid_i && write_ready_o),
      .data_i ({write_address_i, write_line_i}),
      .pop_i  (takes_write),
      .data_o (next_write),
      .empty_o(no_write),
      .full_o (writes_full)
  );

  assign is_free = !busy_q || (steps && ends_burst);
  assign run_is_over = 32'(run_q) == LongestRun;
  assign prefers_write = !no_write && (no_read || writing_q != run_is_over);
  assign takes_pc = is_free && pc_valid_i && !pc_ready_o;
  assign takes_write = is_free && !takes_pc && prefers_write;
  assign takes_read = is_free && !takes_pc && !prefers_write && !no_read;

  always_ff @(posedge clk_i) begin
    if (steps) begin
      burst_q.address[5:0] <= burst_q.address[5:0] + 6'(PieceBytes);
      starts_word_q <= ends_word;
    end
    if (is_free) busy_q <= takes_pc || takes_write || takes_read;
    if (takes_pc) begin
      burst_q <= '{address: {pc_address_i, 3'b0}, line: 1'b0};
      writing_q <= pc_write_i;
      for_pc_q <= 1'b1;
    end
    if (takes_write || takes_read) begin
      burst_q <= takes_write ? next_write : next_read;
      writing_q <= takes_write;
      for_pc_q <= 1'b0;
      if (takes_write != writing_q) run_q <= 1;
      else if (!run_is_over) run_q <= run_q + 1'b1;
    end
    if (rst_i) begin
      busy_q <= 1'b0;
      writing_q <= 1'b0;
      starts_word_q <= 1'b1;
      run_q <= '0;
    end
  end

  // The piece in hand

  place_t place;
  logic commands_full;
  logic no_command;
  logic words_full;
  logic pieces_full;

  function automatic logic ends(logic [29:0] address, int bytes);
    return (32'(address) | PieceBytes - 1) % bytes == bytes - 1;
  endfunction

  assign place = place_t'(32'(burst_q.address) / PieceBytes % WordPieces);
  assign ends_beat = ends(burst_q.address, BeatBytes);
  assign ends_burst = burst_q.line ? ends(burst_q.address, LineBytes) : ends_beat;
  assign ends_word = ends_burst || ends(burst_q.address, PortBytes);
  assign steps = busy_q && !commands_full
      && (writing_q ? !words_full && (for_pc_q || write_beat_valid_i) : !pieces_full);
  assign write_beat_ready_o = steps && writing_q && !for_pc_q && ends_beat;
  assign pc_ready_o = steps && for_pc_q && ends_burst;
  assign command_valid_o = !no_command;

  oclfpga_fifo #(
      .Width(33),
      .Depth(4)
  ) u_commands (
      .clk_i,
      .clear_i(rst_i),
      .push_i (steps && (writing_q ? ends_word : starts_word_q)),
      .data_i ({writing_q, FirstWord + 32'(burst_q.address) / PortBytes}),
      .pop_i  (command_valid_o && command_ready_i),
      .data_o ({command_write_o, command_address_o}),
      .empty_o(no_command),
      .full_o (commands_full)
  );

  // Writes gather pieces into a word. The bytes that a burst leaves out are masked.

  logic [BeatBytes/PieceBytes-1:0][PieceBits-1:0] beat;
  logic [BeatBytes/PieceBytes-1:0][PieceBytes-1:0] beat_bytes;
  logic [WordPieces-1:0][PieceBits-1:0] word_q, word_d;
  logic [WordPieces-1:0][PieceBytes-1:0] word_bytes_q, word_bytes_d;

  assign beat = for_pc_q ? pc_beat_i : write_beat_i;
  assign beat_bytes = for_pc_q ? pc_bytes_i : write_bytes_i;

  always_comb begin
    word_d = word_q;
    word_bytes_d = starts_word_q ? '0 : word_bytes_q;
    for (int each = 0; each < WordPieces; each++) begin
      if (place == place_t'(each)) begin
        word_d[each] = beat[32'(burst_q.address) % BeatBytes / PieceBytes];
        word_bytes_d[each] = beat_bytes[32'(burst_q.address) % BeatBytes / PieceBytes];
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (steps) {word_q, word_bytes_q} <= {word_d, word_bytes_d};
    written_o <= write_beat_ready_o && ends_burst && !rst_i;
  end

  /* verilator lint_off PINCONNECTEMPTY */
  oclfpga_fifo #(
      .Width(PortBits + PortBytes),
      .Depth(16)
  ) u_write_words (
      .clk_i,
      .clear_i(rst_i),
      .push_i (steps && writing_q && ends_word),
      .data_i ({word_d, word_bytes_d}),
      .pop_i  (write_word_ready_i),
      .data_o ({write_word_o, write_word_bytes_o}),
      .empty_o(),
      .full_o (words_full)
  );

  // Reads leave a note for each piece. No word comes without one, so the words' queue cannot overflow.

  struct packed {
    place_t place;
    logic   ends_word;
    logic   ends_beat;
    logic   ends_burst;
    logic   for_pc;
  } piece;

  logic [WordPieces-1:0][PieceBits-1:0] read_word;
  logic no_piece;
  logic no_word;
  logic returns;

  assign returns = !no_piece && !no_word;

  oclfpga_fifo #(
      .Width($bits(piece)),
      .Depth(PiecesInFlight)
  ) u_pieces (
      .clk_i,
      .clear_i(rst_i),
      .push_i (steps && !writing_q),
      .data_i ({place, ends_word, ends_beat, ends_burst, for_pc_q}),
      .pop_i  (returns),
      .data_o (piece),
      .empty_o(no_piece),
      .full_o (pieces_full)
  );

  oclfpga_fifo #(
      .Width(PortBits),
      .Depth(PiecesInFlight)
  ) u_read_words (
      .clk_i,
      .clear_i(rst_i),
      .push_i (read_word_valid_i),
      .data_i (read_word_i),
      .pop_i  (returns && piece.ends_word),
      .data_o (read_word),
      .empty_o(no_word),
      .full_o ()
  );
  /* verilator lint_on PINCONNECTEMPTY */

  always_ff @(posedge clk_i) begin
    if (returns) read_beat_o <= 64'({read_word[32'(piece.place)%WordPieces], read_beat_o} >> PieceBits);
    read_beat_last_o <= piece.ends_burst;
    read_beat_valid_o <= returns && piece.ends_beat && !piece.for_pc && !rst_i;
    pc_beat_valid_o <= returns && piece.ends_beat && piece.for_pc && !rst_i;
  end

endmodule
