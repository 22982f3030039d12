// After a reset, copies a program from the SPI flash into memory, and starts it if it is whole and for this SoC.
// hw/boards/flash.py has the image's layout. The loader stands between the bridge and what the bridge reaches, so that
// a PC is answered meanwhile. A write from the PC ends the loading.
module oclfpga_flash_loader
  import oclfpga_board_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    output logic flash_clk_o,
    output logic flash_cs_n_o,
    output logic flash_data_o,
    input  logic flash_data_i,

    input  word_access_t bridge_access_i,
    input  logic         bridge_to_memory_i,
    input  logic         bridge_to_register_i,
    output logic         bridge_done_o,
    output logic [31:0]  bridge_data_o,

    output word_access_t access_o,
    output logic         to_memory_o,
    output logic         to_register_o,
    input  logic         done_i,
    input  logic [31:0]  data_i
);

  localparam logic [31:0] ReadCommand = {8'h03, 24'(FlashOffset)};
  localparam logic [31:0] Polynomial = 32'h04c11db7;
  localparam int WordBits = $clog2(oclfpga_soc_pkg::MemoryBytes) - 2;

  // What the word in hand is.
  enum logic [2:0] {
    Command,
    Magic,
    Version,
    Identity,
    LastWord,  // its index
    Data,
    Checksum,
    Start
  } part_q;

  logic [2:0] status_q;
  logic [31:0] shift_q;
  logic [31:0] crc_q;
  logic [31:0] word;
  logic [WordBits-1:0] index_q;
  logic [WordBits-1:0] last_q;
  logic [4:0] bit_q;
  logic has_word_q;
  logic accessing_q;
  logic resting_q;  // a cycle between an access of ours and one of the bridge's, so that they are seen as two
  logic loading;
  logic bridge_asks;
  logic bridge_may;

  assign loading = status_q == FlashLoading;
  assign flash_data_o = shift_q[31];
  assign word = {shift_q[7:0], shift_q[15:8], shift_q[23:16], shift_q[31:24]};

  assign bridge_asks = bridge_to_memory_i || bridge_to_register_i;
  assign bridge_may = !accessing_q && !resting_q;
  assign bridge_done_o = done_i && !accessing_q;
  assign bridge_data_o = bridge_to_register_i && bridge_access_i.address[12:0] == 13'(FlashRegister) ? 32'(status_q) : data_i;
  assign to_memory_o = bridge_may ? bridge_to_memory_i : accessing_q && part_q == Data;
  assign to_register_o = bridge_may ? bridge_to_register_i : accessing_q && part_q == Start;

  always_comb begin
    access_o = bridge_access_i;
    if (accessing_q) access_o = '{write: 1'b1, address: 32'({index_q, 2'b0}), bytes: '1, data: word};
    if (accessing_q && part_q == Start) begin
      access_o.address = 32'(oclfpga_soc_pkg::ControlRun);
      access_o.data[0] = 1'b1;
    end
  end

  always_ff @(posedge clk_i) begin
    // SPI mode 0. A bit is taken as the clock falls, which gives the chip a whole period to deliver it.
    flash_cs_n_o <= !loading && !flash_clk_o;
    flash_clk_o <= loading && !flash_cs_n_o && !flash_clk_o && !has_word_q;
    if (flash_clk_o) begin
      shift_q <= {shift_q[30:0], flash_data_i};
      crc_q <= part_q == Command ? '1 : (crc_q << 1) ^ (crc_q[31] != flash_data_i ? Polynomial : '0);
      {has_word_q, bit_q} <= 6'(bit_q) + 1'b1;
    end

    if (loading && has_word_q) begin
      has_word_q <= part_q inside {Data, Checksum, Start} && !(accessing_q && done_i);
      unique case (part_q)
        Command: part_q <= Magic;
        Magic: begin
          part_q <= Version;
          if (word != 32'(FlashMagic)) status_q <= FlashNoProgram;
        end
        Version: begin
          part_q <= Identity;
          if (word[15:0] != 16'(FlashVersion) || word[31:16] > oclfpga_soc_pkg::Revision) status_q <= FlashOtherVersion;
        end
        Identity: begin
          part_q <= LastWord;
          if (word != oclfpga_soc_pkg::Identity) status_q <= FlashOtherSoc;
        end
        LastWord: begin
          part_q <= Data;
          last_q <= word[WordBits-1:0];
          if (word[31:WordBits] != 0) status_q <= FlashDamaged;
        end
        Data: begin
          if (accessing_q && done_i) index_q <= index_q + 1'b1;
          if (accessing_q && done_i && index_q == last_q) part_q <= Checksum;
        end
        Checksum: begin
          part_q <= Start;
          if (crc_q != 0) status_q <= FlashDamaged;
        end
        Start: if (accessing_q && done_i) status_q <= FlashStarted;
      endcase
    end

    accessing_q <= accessing_q ? !done_i : loading && has_word_q && part_q inside {Data, Start} && !bridge_asks;
    resting_q <= accessing_q;
    if (loading && bridge_may && bridge_asks && bridge_access_i.write) status_q <= FlashStopped;

    if (rst_i) begin
      status_q <= FlashLoading;
      part_q <= Command;
      shift_q <= ReadCommand;
      flash_cs_n_o <= 1'b1;
      flash_clk_o <= 1'b0;
      index_q <= '0;
      bit_q <= '0;
      has_word_q <= 1'b0;
      accessing_q <= 1'b0;
    end
  end

`ifdef OCLFPGA_ASSERTIONS
  `OCLFPGA_ASSERT(a_word_holds_while_it_is_stored, accessing_q |-> has_word_q && loading)
`endif

endmodule
