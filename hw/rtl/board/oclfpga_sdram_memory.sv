// The board's memory: the SoC's AXI bursts, the network's bursts and the bridge's words, in one queue.
// It takes what the SoC's master sends, which is never a read and a write at once, and no burst past a line.
module oclfpga_sdram_memory
  import oclfpga_board_pkg::*;
  import oclfpga_bus_pkg::BeatIndexBits;
  import oclfpga_bus_pkg::BeatOffsetBits;
  import oclfpga_bus_pkg::LineBeats;
  import oclfpga_bus_pkg::beat_index_t;
  import oclfpga_bus_pkg::bus_data_t;
  import oclfpga_bus_pkg::bus_mask_t;
(
    input  logic clk_i,
    input  logic fast_clk_i,
    input  logic rst_i,
    output logic ready_o,

    /* verilator lint_off UNUSEDSIGNAL */
    input  logic [31:0] m_axi_awaddr,
    input  logic [ 7:0] m_axi_awlen,
    input  logic        m_axi_awvalid,
    output logic        m_axi_awready,
    input  bus_data_t   m_axi_wdata,
    input  bus_mask_t   m_axi_wstrb,
    input  logic        m_axi_wvalid,
    output logic        m_axi_wready,
    output logic        m_axi_bvalid,
    input  logic [31:0] m_axi_araddr,
    input  logic [ 7:0] m_axi_arlen,
    input  logic        m_axi_arvalid,
    output logic        m_axi_arready,
    output bus_data_t   m_axi_rdata,
    output logic        m_axi_rlast,
    output logic        m_axi_rvalid,

    input  word_access_t word_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic         word_valid_i,
    output logic         word_done_o,
    output logic [31:0]  word_data_o,

    // Beats that are read come on `m_axi_rdata`, and beats to write must be there whenever they are taken.
    input  network_access_t network_i,
    output logic            network_burst_taken_o,
    output logic            network_beat_done_o,

    output sdram_pads_t pads_o,
    input  sdram_word_t dq_i
);

  typedef struct packed {
    requester_e                          requester;
    logic                                write;
    logic [AddressBits-1:BeatOffsetBits] address;
    beat_index_t                         length;
  } burst_t;

  // Each looks at one bit, so that a board with no network has no logic for it.
  /* verilator lint_off UNUSEDSIGNAL */
  function automatic logic is_word_port(requester_e requester);
    return requester[0];
  endfunction

  function automatic logic is_network(requester_e requester);
    return HasEthernet != 0 && requester[1];
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

  function automatic logic is_soc(requester_e requester);
    return !is_word_port(requester) && !is_network(requester);
  endfunction

  burst_t offered;
  burst_t oldest;
  logic empty;
  logic full;
  logic taken;
  logic word_offered_q;
  logic word_queued_q;

  always_comb begin
    offered.requester = FromSoc;
    if (word_offered_q) begin
      offered.requester = FromWordPort;
      offered.write = word_i.write;
      offered.address = word_i.address[AddressBits-1:BeatOffsetBits];
      offered.length = '0;
    end else if (network_i.valid) begin
      offered = '{FromNetwork, network_i.write, network_i.address, network_i.length};
    end else if (m_axi_awvalid) begin
      offered.write = 1'b1;
      offered.address = m_axi_awaddr[AddressBits-1:BeatOffsetBits];
      offered.length = m_axi_awlen[BeatIndexBits-1:0];
    end else begin
      offered.write = 1'b0;
      offered.address = m_axi_araddr[AddressBits-1:BeatOffsetBits];
      offered.length = m_axi_arlen[BeatIndexBits-1:0];
    end
  end

  assign network_burst_taken_o = !full && !word_offered_q && network_i.valid;
  assign m_axi_awready = !full && !word_offered_q && !network_i.valid;
  assign m_axi_arready = m_axi_awready;

  oclfpga_fifo #(
      .Width($bits(burst_t)),
      .Depth(4)
  ) u_bursts (
      .clk_i,
      .clear_i(rst_i),
      .push_i (!full && (word_offered_q || network_i.valid || m_axi_awvalid || m_axi_arvalid)),
      .data_i (offered),
      .pop_i  (taken),
      .data_o (oldest),
      .empty_o(empty),
      .full_o (full)
  );

  logic write_ready;
  logic write_last;
  logic read_valid;
  requester_e writer;
  requester_e reader;
  bus_mask_t write_bytes;
  bus_data_t write_data;
  sdram_slot_t slot;

  always_comb begin
    {write_bytes, write_data} = {m_axi_wstrb, m_axi_wdata};
    if (is_network(writer)) {write_bytes, write_data} = {network_i.bytes, network_i.data};
    if (is_word_port(writer)) begin
      write_bytes = word_i.address[2] ? {word_i.bytes, 4'b0} : {4'b0, word_i.bytes};
      write_data = {2{word_i.data}};
    end
  end

  oclfpga_sdram_controller u_controller (
      .clk_i,
      .rst_i,
      .ready_o,
      .valid_i      (!empty),
      .write_i      (oldest.write),
      .id_i         (oldest.requester),
      .address_i    (oldest.address),
      .length_i     (oldest.length),
      .take_o       (taken),
      .write_ready_o(write_ready),
      .write_id_o   (writer),
      .write_last_o (write_last),
      .write_valid_i(!is_soc(writer) || m_axi_wvalid),
      .write_bytes_i(write_bytes),
      .write_data_i (write_data),
      .read_valid_o (read_valid),
      .read_id_o    (reader),
      .read_last_o  (m_axi_rlast),
      .read_data_i  (m_axi_rdata),
      .slot_o       (slot)
  );

  oclfpga_sdram_phy u_phy (
      .clk_i,
      .fast_clk_i,
      .ready_i(ready_o),
      .slot_i (slot),
      .beat_o (m_axi_rdata),
      .pads_o,
      .dq_i
  );

  assign m_axi_wready = write_ready && is_soc(writer);
  assign m_axi_rvalid = read_valid && is_soc(reader);
  assign word_done_o = (write_ready && is_word_port(writer)) || (read_valid && is_word_port(reader));
  assign network_beat_done_o = (write_ready && is_network(writer)) || (read_valid && is_network(reader));
  assign word_data_o = word_i.address[2] ? m_axi_rdata[63:32] : m_axi_rdata[31:0];

  always_ff @(posedge clk_i) begin
    m_axi_bvalid <= m_axi_wready && m_axi_wvalid && write_last;
    word_offered_q <= word_offered_q ? full : word_valid_i && !word_queued_q;
    word_queued_q <= (word_queued_q || word_offered_q) && !word_done_o;
    if (rst_i) begin
      m_axi_bvalid <= '0;
      word_offered_q <= '0;
      word_queued_q <= '0;
    end
  end

`ifdef OCLFPGA_ASSERTIONS
  `OCLFPGA_ASSERT(never_a_read_and_a_write, !(m_axi_awvalid && m_axi_arvalid))
  `OCLFPGA_ASSERT(a_burst_stays_in_its_line,
                  !empty |-> int'(oldest.address[BeatOffsetBits+:BeatIndexBits]) + int'(oldest.length) < LineBeats)
`endif

endmodule
