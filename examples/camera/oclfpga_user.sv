// Stands for a camera and a display. The camera sends a moving test pattern, and drops a frame that falls due before
// the last has been taken. The display keeps a hash of its pixels, and raises the interrupt now and then.
//
// Registers: 0 the frames shown, 4 those dropped, 8 the hash. A write to 0 lowers the interrupt.
module oclfpga_user #(
    parameter int Width = 320,
    parameter int Height = 240,
    parameter int FrameCycles = 416_666,  // 120 a second at 50 MHz
    parameter int ReportFrames = 120
) (
    input logic clk_i,
    input logic rst_i,

    output logic       m_axis_tvalid,
    output logic [7:0] m_axis_tdata,
    output logic       m_axis_tkeep,
    output logic       m_axis_tlast,
    input  logic       m_axis_tready,

    input  logic       s_axis_tvalid,
    input  logic [7:0] s_axis_tdata,
    input  logic       s_axis_tlast,
    output logic       s_axis_tready,

    input  logic        s_axil_awvalid,
    input  logic [15:0] s_axil_awaddr,
    output logic        s_axil_awready,
    input  logic        s_axil_wvalid,
    input  logic [31:0] s_axil_wdata,
    input  logic [ 3:0] s_axil_wstrb,
    output logic        s_axil_wready,
    output logic        s_axil_bvalid,
    output logic [ 1:0] s_axil_bresp,
    input  logic        s_axil_bready,
    input  logic        s_axil_arvalid,
    input  logic [15:0] s_axil_araddr,
    output logic        s_axil_arready,
    output logic        s_axil_rvalid,
    output logic [31:0] s_axil_rdata,
    output logic [ 1:0] s_axil_rresp,
    input  logic        s_axil_rready,

    output logic       irq_o,
    output logic [3:0] led
);

  localparam logic [1:0] Okay = 2'd0, SlaveError = 2'd2;

  // The camera. Its clock starts when the program first reads.

  logic [$clog2(FrameCycles)-1:0] cycles_left_q;
  logic [15:0] x_q;
  logic [15:0] y_q;
  logic [7:0] shift_q;
  logic [31:0] dropped_q;
  logic started_q;

  assign m_axis_tdata = (x_q[7:0] + shift_q) ^ {y_q[5:0], 2'b0};
  assign m_axis_tkeep = 1'b1;
  assign m_axis_tlast = x_q == 16'(Width - 1) && y_q == 16'(Height - 1);

  always_ff @(posedge clk_i) begin
    if (m_axis_tready) started_q <= 1'b1;
    if (started_q) cycles_left_q <= cycles_left_q == 0 ? $bits(cycles_left_q)'(FrameCycles - 1) : cycles_left_q - 1'b1;
    if (started_q && cycles_left_q == 0) begin
      if (m_axis_tvalid) dropped_q <= dropped_q + 1'b1;
      else m_axis_tvalid <= 1'b1;
    end
    if (m_axis_tvalid && m_axis_tready) begin
      x_q <= x_q == 16'(Width - 1) ? '0 : x_q + 1'b1;
      if (x_q == 16'(Width - 1)) y_q <= m_axis_tlast ? '0 : y_q + 1'b1;
      if (m_axis_tlast) begin
        m_axis_tvalid <= 1'b0;
        shift_q <= shift_q + 8'd3;
      end
    end
    if (rst_i) {cycles_left_q, x_q, y_q, shift_q, dropped_q, started_q, m_axis_tvalid} <= '0;
  end

  // The display

  logic [31:0] frames_q;
  logic [31:0] hash_q;
  logic [$clog2(ReportFrames+1)-1:0] unreported_q;

  assign s_axis_tready = 1'b1;
  assign irq_o = unreported_q == $bits(unreported_q)'(ReportFrames);
  assign led = {dropped_q != 0, frames_q[8:6]};

  always_ff @(posedge clk_i) begin
    if (s_axis_tvalid) hash_q <= (hash_q << 5) + hash_q + 32'(s_axis_tdata);
    if (s_axis_tvalid && s_axis_tlast) begin
      frames_q <= frames_q + 1'b1;
      if (!irq_o) unreported_q <= unreported_q + 1'b1;
    end
    if (s_axil_awready && s_axil_awaddr == 0) unreported_q <= '0;
    if (rst_i) {frames_q, hash_q, unreported_q} <= '0;
  end

  // The registers

  assign s_axil_awready = s_axil_awvalid && s_axil_wvalid && !s_axil_bvalid;
  assign s_axil_wready = s_axil_awready;
  assign s_axil_arready = !s_axil_rvalid;

  always_ff @(posedge clk_i) begin
    s_axil_bvalid <= !rst_i && (s_axil_awready || (s_axil_bvalid && !s_axil_bready));
    if (s_axil_awready) s_axil_bresp <= s_axil_awaddr == 0 ? Okay : SlaveError;
    s_axil_rvalid <= !rst_i && (s_axil_rvalid ? !s_axil_rready : s_axil_arvalid);
    if (s_axil_arready) begin
      s_axil_rdata <= s_axil_araddr == 0 ? frames_q : s_axil_araddr == 4 ? dropped_q : hash_q;
      s_axil_rresp <= s_axil_araddr <= 8 ? Okay : SlaveError;
    end
  end

endmodule
