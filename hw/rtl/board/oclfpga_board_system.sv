// All of a board's design but its vendor primitives: reset, the SoC, its SDRAM and the bridge to a PC.
module oclfpga_board_system
  import oclfpga_board_pkg::*;
  import oclfpga_bus_pkg::bus_data_t;
  import oclfpga_bus_pkg::bus_mask_t;
(
`ifdef OCLFPGA_STARTS_FROM_FLASH
    output logic flash_clk_o,
    output logic flash_cs_n_o,
    output logic flash_data_o,
    input  logic flash_data_i,
`endif
`ifdef OCLFPGA_USER_PORTS
    input  logic [ UserInputs-1:0] user_pins_i,
    output logic [UserOutputs-1:0] user_pins_o,
`endif
`ifdef OCLFPGA_ETHERNET
    output logic        rst_o,
    input  logic [63:0] key_i,
    input  udp_word_t   received_i,
    input  peer_t       source_i,
    output udp_word_t   sent_o,
    output peer_t       destination_o,
    output logic [15:0] sent_length_o,
    input  logic        sent_ready_i,
`else
    input  logic        uart_i,
    output logic        uart_o,
`endif
    input  logic        clk_i,
    input  logic        fast_clk_i,  // twice as fast, and in phase
    input  logic        reset_i,     // asynchronous
    output logic [ 3:0] status_o,
    output sdram_pads_t pads_o,
    input  sdram_word_t dq_i
);

  /* verilator lint_off PROCASSINIT */
  logic [3:0] awake_q = '0;
  logic rst = 1'b1;
  /* verilator lint_on PROCASSINIT */

  always_ff @(posedge clk_i) awake_q <= {awake_q[2:0], !reset_i};
  always_ff @(posedge clk_i) rst <= !(&awake_q[3:1]);

  logic [31:0] m_axi_awaddr;
  logic [31:0] m_axi_araddr;
  logic [7:0] m_axi_awlen;
  logic [7:0] m_axi_arlen;
  bus_mask_t m_axi_wstrb;
  bus_data_t m_axi_wdata;
  bus_data_t m_axi_rdata;
  logic m_axi_awvalid;
  logic m_axi_awready;
  logic m_axi_wvalid;
  logic m_axi_wready;
  logic m_axi_bvalid;
  logic m_axi_arvalid;
  logic m_axi_arready;
  logic m_axi_rlast;
  logic m_axi_rvalid;

  word_access_t access;
  logic to_memory;
  logic memory_done;
  logic memory_ready;
  logic to_register;
  logic asked_q;
  logic interrupt;
  logic s_axil_awready;
  logic s_axil_bvalid;
  logic s_axil_arready;
  logic s_axil_rvalid;
  logic [31:0] memory_data;
  logic [31:0] s_axil_rdata;

`ifdef OCLFPGA_USER_PORTS
  `OCLFPGA_USER_WIRES
  oclfpga_user_glue u_glue (.*);
`endif

  /* verilator lint_off PINCONNECTEMPTY */
  oclfpga_soc u_soc (
      .rst_i         (rst),
      .irq_o         (interrupt),
      .m_axi_awid    (),
      .m_axi_awsize  (),
      .m_axi_awburst (),
      .m_axi_wlast   (),
      .m_axi_bid     ('0),
      .m_axi_bresp   ('0),
      .m_axi_bready  (),
      .m_axi_arid    (),
      .m_axi_arsize  (),
      .m_axi_arburst (),
      .m_axi_rid     ('0),
      .m_axi_rresp   ('0),
      .m_axi_rready  (),
      .s_axil_awaddr (access.address[12:0]),
      .s_axil_awvalid(to_register && access.write && !asked_q),
      .s_axil_wdata  (access.data),
      .s_axil_wstrb  (access.bytes),
      .s_axil_wvalid (to_register && access.write && !asked_q),
      .s_axil_wready (),
      .s_axil_bresp  (),
      .s_axil_bready ('1),
      .s_axil_araddr (access.address[12:0]),
      .s_axil_arvalid(to_register && !access.write && !asked_q),
      .s_axil_rresp  (),
      .s_axil_rready ('1),
      .*
  );
  /* verilator lint_on PINCONNECTEMPTY */

  always_ff @(posedge clk_i) asked_q <= to_register && (asked_q || (access.write ? s_axil_awready : s_axil_arready));

  network_access_t network;
  /* verilator lint_off UNUSEDSIGNAL */
  logic network_burst_taken;
  logic network_beat_done;
  /* verilator lint_on UNUSEDSIGNAL */

  oclfpga_sdram_memory u_memory (
      .rst_i                (rst),
      .ready_o              (memory_ready),
      .word_i               (access),
      .word_valid_i         (to_memory),
      .word_done_o          (memory_done),
      .word_data_o          (memory_data),
      .network_i            (network),
      .network_burst_taken_o(network_burst_taken),
      .network_beat_done_o  (network_beat_done),
      .*
  );

  word_access_t bridge_access;
  logic bridge_to_memory;
  logic bridge_to_register;
  logic bridge_done;
  logic done;
  logic [31:0] bridge_data;
  logic [31:0] data;

  assign done = memory_done || s_axil_bvalid || s_axil_rvalid;
  assign data = to_memory ? memory_data : s_axil_rdata;

`ifdef OCLFPGA_STARTS_FROM_FLASH
  oclfpga_flash_loader u_loader (
      .rst_i               (rst),
      .bridge_access_i     (bridge_access),
      .bridge_to_memory_i  (bridge_to_memory),
      .bridge_to_register_i(bridge_to_register),
      .bridge_done_o       (bridge_done),
      .bridge_data_o       (bridge_data),
      .access_o            (access),
      .to_memory_o         (to_memory),
      .to_register_o       (to_register),
      .done_i              (done),
      .data_i              (data),
      .*
  );
`else
  assign {access, to_memory, to_register} = {bridge_access, bridge_to_memory, bridge_to_register};
  assign {bridge_done, bridge_data} = {done, data};
`endif

  logic sending;

`ifdef OCLFPGA_ETHERNET
  assign rst_o = rst;
  assign sending = sent_o.valid;
  assign bridge_to_memory = 1'b0;

  oclfpga_udp_bridge u_bridge (
      .rst_i          (rst),
      .memory_o       (network),
      .burst_taken_i  (network_burst_taken),
      .beat_done_i    (network_beat_done),
      .beat_i         (m_axi_rdata),
      .register_o     (bridge_access),
      .to_register_o  (bridge_to_register),
      .register_done_i(bridge_done),
      .register_i     (bridge_data),
      .*
  );
`else
  assign sending = !uart_o;
  assign network = '0;

  oclfpga_uart_bridge u_bridge (
      .clk_i,
      .rst_i        (rst),
      .line_i       (uart_i),
      .line_o       (uart_o),
      .access_o     (bridge_access),
      .to_memory_o  (bridge_to_memory),
      .to_register_o(bridge_to_register),
      .done_i       (bridge_done),
      .data_i       (bridge_data)
  );
`endif

  always_ff @(posedge clk_i) status_o <= {interrupt, m_axi_rvalid || m_axi_wvalid, sending, memory_ready};

endmodule
