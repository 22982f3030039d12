// The SoC as a LiteX core: a Wishbone slave for the PC, and a master of a native port of LiteDRAM.
module oclfpga_litex
  import oclfpga_litex_pkg::*;
(
    input logic clk_i,
    input logic rst_i,  // it must reset LiteDRAM too

    input  logic                bus_request_i,
    input  logic                bus_write_i,
    input  logic [TurnBits+1:0] bus_address_i,
    input  logic [         3:0] bus_bytes_i,
    input  logic [        31:0] bus_data_i,
    output logic                bus_acknowledge_o,
    output logic [        31:0] bus_data_o,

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

  /* verilator lint_off UNUSEDSIGNAL */
  logic [31:0] m_axi_araddr, m_axi_awaddr;
  /* verilator lint_on UNUSEDSIGNAL */
  logic [7:0] m_axi_arlen, m_axi_awlen, m_axi_wstrb;
  logic [63:0] m_axi_rdata, m_axi_wdata;
  logic m_axi_arvalid, m_axi_arready, m_axi_rvalid, m_axi_rlast;
  logic m_axi_awvalid, m_axi_awready, m_axi_wvalid, m_axi_wready, m_axi_bvalid;
  logic s_axil_arready, s_axil_awready, s_axil_rvalid;
  logic [31:0] s_axil_rdata;

  logic [29:2] pc_address;
  logic [31:0] pc_data;
  logic [3:0] pc_bytes;
  logic pc_write;
  logic memory_valid;
  logic memory_ready;
  logic memory_data_valid;
  logic control_valid;

  oclfpga_litex_window u_window (
      .address_o           (pc_address),
      .write_o             (pc_write),
      .data_o              (pc_data),
      .bytes_o             (pc_bytes),
      .memory_valid_o      (memory_valid),
      .memory_ready_i      (memory_ready),
      .memory_data_valid_i (memory_data_valid),
      .memory_data_i       (pc_address[2] ? m_axi_rdata[63:32] : m_axi_rdata[31:0]),
      .control_valid_o     (control_valid),
      .control_ready_i     (pc_write ? s_axil_awready : s_axil_arready),
      .control_data_valid_i(s_axil_rvalid),
      .control_data_i      (s_axil_rdata),
      .*
  );

  /* verilator lint_off PINCONNECTEMPTY */
  oclfpga_soc u_soc (
      .irq_o         (),
      .m_axi_awid    (),
      .m_axi_awsize  (),
      .m_axi_awburst (),
      .m_axi_wlast   (),
      .m_axi_bid     (1'b0),
      .m_axi_bresp   (2'b0),
      .m_axi_bready  (),
      .m_axi_arid    (),
      .m_axi_arsize  (),
      .m_axi_arburst (),
      .m_axi_rid     (1'b0),
      .m_axi_rresp   (2'b0),
      .m_axi_rready  (),
      .s_axil_awaddr ({pc_address[12:2], 2'b0}),
      .s_axil_awvalid(control_valid && pc_write),
      .s_axil_wdata  (pc_data),
      .s_axil_wstrb  (4'hf),
      .s_axil_wvalid (control_valid && pc_write),
      .s_axil_wready (),
      .s_axil_bresp  (),
      .s_axil_bvalid (),
      .s_axil_bready (1'b1),
      .s_axil_araddr ({pc_address[12:2], 2'b0}),
      .s_axil_arvalid(control_valid && !pc_write),
      .s_axil_rresp  (),
      .s_axil_rready (1'b1),
      .*
  );
  /* verilator lint_on PINCONNECTEMPTY */

  oclfpga_litedram_adapter #(
      .PortBits (PortBits),
      .FirstWord(FirstPortWord)
  ) u_adapter (
      .read_valid_i      (m_axi_arvalid),
      .read_ready_o      (m_axi_arready),
      .read_address_i    (m_axi_araddr[29:0]),
      .read_line_i       (m_axi_arlen != 0),
      .read_beat_valid_o (m_axi_rvalid),
      .read_beat_last_o  (m_axi_rlast),
      .read_beat_o       (m_axi_rdata),
      .write_valid_i     (m_axi_awvalid),
      .write_ready_o     (m_axi_awready),
      .write_address_i   (m_axi_awaddr[29:0]),
      .write_line_i      (m_axi_awlen != 0),
      .write_beat_valid_i(m_axi_wvalid),
      .write_beat_ready_o(m_axi_wready),
      .write_beat_i      (m_axi_wdata),
      .write_bytes_i     (m_axi_wstrb),
      .written_o         (m_axi_bvalid),
      .pc_valid_i        (memory_valid),
      .pc_ready_o        (memory_ready),
      .pc_write_i        (pc_write),
      .pc_address_i      (pc_address[29:3]),
      .pc_beat_i         ({2{pc_data}}),
      .pc_bytes_i        (pc_address[2] ? {pc_bytes, 4'b0} : {4'b0, pc_bytes}),
      .pc_beat_valid_o   (memory_data_valid),
      .*
  );

endmodule
