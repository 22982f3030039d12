// A board's memory with no bridge, as memory_model.h drives it.
module oclfpga_memory_top
  import oclfpga_board_pkg::*;
  import oclfpga_bus_pkg::bus_data_t;
  import oclfpga_bus_pkg::bus_mask_t;
(
    input  logic clk_i,
    input  logic fast_clk_i,
    input  logic rst_i,
    output logic ready_o,

    input  logic [31:0] m_axi_awaddr,
    input  logic [31:0] m_axi_araddr,
    input  logic [ 7:0] m_axi_awlen,
    input  logic [ 7:0] m_axi_arlen,
    input  bus_mask_t   m_axi_wstrb,
    input  bus_data_t   m_axi_wdata,
    input  logic        m_axi_awvalid,
    input  logic        m_axi_wvalid,
    input  logic        m_axi_arvalid,
    output bus_data_t   m_axi_rdata,
    output logic        m_axi_awready,
    output logic        m_axi_wready,
    output logic        m_axi_bvalid,
    output logic        m_axi_arready,
    output logic        m_axi_rlast,
    output logic        m_axi_rvalid,

    output logic [2:0]           command_o,
    output logic [1:0]           ba_o,
    output logic [ChipBytes-1:0] dqm_o,
    output logic [RowBits-1:0]   a_o,
    output sdram_word_t          dq_o,
    output logic                 dq_driven_o,
    input  sdram_word_t          dq_i
);

  sdram_word_t floating;

  /* verilator lint_off PINCONNECTEMPTY */
  oclfpga_sdram_memory u_memory (
      .word_i               ('0),
      .word_valid_i         (1'b0),
      .word_done_o          (),
      .word_data_o          (),
      .network_i            ('0),
      .network_burst_taken_o(),
      .network_beat_done_o  (),
      .pads_o               ({dqm_o, command_o, ba_o, a_o, dq_o, floating}),
      .*
  );
  /* verilator lint_on PINCONNECTEMPTY */

  assign dq_driven_o = !(&floating);

endmodule
