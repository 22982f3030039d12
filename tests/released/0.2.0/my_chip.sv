// A top level of your own round the SoC: other port names and addresses, an active-low reset, and some logic.
module my_chip (
    input  logic        clk,
    input  logic        rst_n,
    output logic        done,
    output logic [31:0] bytes_written,

    output logic        ddr_awid,
    output logic [31:0] ddr_awaddr,
    output logic [ 7:0] ddr_awlen,
    output logic [ 2:0] ddr_awsize,
    output logic [ 1:0] ddr_awburst,
    output logic        ddr_awvalid,
    input  logic        ddr_awready,
    output logic [63:0] ddr_wdata,
    output logic [ 7:0] ddr_wstrb,
    output logic        ddr_wlast,
    output logic        ddr_wvalid,
    input  logic        ddr_wready,
    input  logic        ddr_bid,
    input  logic [ 1:0] ddr_bresp,
    input  logic        ddr_bvalid,
    output logic        ddr_bready,
    output logic        ddr_arid,
    output logic [31:0] ddr_araddr,
    output logic [ 7:0] ddr_arlen,
    output logic [ 2:0] ddr_arsize,
    output logic [ 1:0] ddr_arburst,
    output logic        ddr_arvalid,
    input  logic        ddr_arready,
    input  logic        ddr_rid,
    input  logic [63:0] ddr_rdata,
    input  logic [ 1:0] ddr_rresp,
    input  logic        ddr_rlast,
    input  logic        ddr_rvalid,
    output logic        ddr_rready,

    input  logic [31:0] ctrl_awaddr,
    input  logic        ctrl_awvalid,
    output logic        ctrl_awready,
    input  logic [31:0] ctrl_wdata,
    input  logic [ 3:0] ctrl_wstrb,
    input  logic        ctrl_wvalid,
    output logic        ctrl_wready,
    output logic [ 1:0] ctrl_bresp,
    output logic        ctrl_bvalid,
    input  logic        ctrl_bready,
    input  logic [31:0] ctrl_araddr,
    input  logic        ctrl_arvalid,
    output logic        ctrl_arready,
    output logic [31:0] ctrl_rdata,
    output logic [ 1:0] ctrl_rresp,
    output logic        ctrl_rvalid,
    input  logic        ctrl_rready
);

  localparam logic [31:0] DdrBase = 32'h2000_0000;

  logic [31:0] write_offset, read_offset;
  assign ddr_awaddr = DdrBase + write_offset;
  assign ddr_araddr = DdrBase + read_offset;

  oclfpga_soc soc (
      .clk_i(clk), .rst_i(!rst_n), .irq_o(done), .m_axi_awid(ddr_awid), .m_axi_awaddr(write_offset),
      .m_axi_awlen(ddr_awlen), .m_axi_awsize(ddr_awsize), .m_axi_awburst(ddr_awburst), .m_axi_awvalid(ddr_awvalid),
      .m_axi_awready(ddr_awready), .m_axi_wdata(ddr_wdata), .m_axi_wstrb(ddr_wstrb), .m_axi_wlast(ddr_wlast),
      .m_axi_wvalid(ddr_wvalid), .m_axi_wready(ddr_wready), .m_axi_bid(ddr_bid), .m_axi_bresp(ddr_bresp),
      .m_axi_bvalid(ddr_bvalid), .m_axi_bready(ddr_bready), .m_axi_arid(ddr_arid), .m_axi_araddr(read_offset),
      .m_axi_arlen(ddr_arlen), .m_axi_arsize(ddr_arsize), .m_axi_arburst(ddr_arburst), .m_axi_arvalid(ddr_arvalid),
      .m_axi_arready(ddr_arready), .m_axi_rid(ddr_rid), .m_axi_rdata(ddr_rdata), .m_axi_rresp(ddr_rresp),
      .m_axi_rlast(ddr_rlast), .m_axi_rvalid(ddr_rvalid), .m_axi_rready(ddr_rready),
      .s_axil_awaddr(ctrl_awaddr[12:0]), .s_axil_awvalid(ctrl_awvalid), .s_axil_awready(ctrl_awready),
      .s_axil_wdata(ctrl_wdata), .s_axil_wstrb(ctrl_wstrb), .s_axil_wvalid(ctrl_wvalid), .s_axil_wready(ctrl_wready),
      .s_axil_bresp(ctrl_bresp), .s_axil_bvalid(ctrl_bvalid), .s_axil_bready(ctrl_bready),
      .s_axil_araddr(ctrl_araddr[12:0]), .s_axil_arvalid(ctrl_arvalid), .s_axil_arready(ctrl_arready),
      .s_axil_rdata(ctrl_rdata), .s_axil_rresp(ctrl_rresp), .s_axil_rvalid(ctrl_rvalid), .s_axil_rready(ctrl_rready)
  );

  always_ff @(posedge clk)
    if (!rst_n) bytes_written <= 0;
    else if (ddr_wvalid && ddr_wready) bytes_written <= bytes_written + $countones(ddr_wstrb);

endmodule
