// The AXI4-Lite registers. An offset that names none reads as zero.
module oclfpga_control_port
  import oclfpga_soc_pkg::*;
  import oclfpga_bus_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input  logic [12:0] write_address_i,
    input  logic        write_bit_i,      // the only one that any register keeps
    input  logic        write_valid_i,    // address and data both
    output logic        write_ready_o,
    output logic        written_o,
    input  logic        written_ready_i,
    input  logic [12:0] read_address_i,
    input  logic        read_valid_i,
    output logic        read_ready_o,
    output logic [31:0] data_o,
    output logic        data_valid_o,
    input  logic        data_ready_i,

    output logic        run_o,
    input  logic        all_in_reset_i,
    output logic        doorbell_o,
    output logic [63:0] cycles_o,
    input  logic        interrupt_i,
    output logic        irq_o,
    input  logic        host_live_i,
    input  fault_t      host_fault_i,
    output logic [ 3:0] counter_index_o,
    input  logic [31:0] counter_i[Cores]
);

  logic [12:0] address_q;
  logic reading_q;
  logic stopped;
  logic was_stopped_q;

  assign stopped = host_live_i && host_fault_i.cause != FaultNone;
  assign read_ready_o = !reading_q && !data_valid_o;
  assign counter_index_o = address_q[5:2];

  function automatic logic [31:0] value(logic [12:0] offset);
    for (int core = 0; core < Cores; core++) begin
      if (32'(offset) / CounterStride == CounterBase / CounterStride + core) return counter_i[core];
    end
    unique case (offset)
      ControlIdentity: return Identity;
      ControlRevision: return 32'(Revision);
      ControlRun: return 32'(run_o || !all_in_reset_i);
      ControlInterrupt: return 32'(irq_o);
      ControlCyclesLow: return cycles_o[31:0];
      ControlCyclesHigh: return cycles_o[63:32];
      ControlFaultCause: return stopped ? 32'(host_fault_i.cause) : '0;
      ControlFaultAddress: return stopped ? fault_address(host_fault_i) : '0;
      ControlFaultPc: return stopped ? host_fault_i.pc : '0;
      default: return '0;
    endcase
  endfunction

  always_ff @(posedge clk_i) begin
    cycles_o <= cycles_o + 1;
    was_stopped_q <= stopped;

    write_ready_o <= write_valid_i && !write_ready_o && !written_o;
    written_o <= write_ready_o || (written_o && !written_ready_i);
    doorbell_o <= write_ready_o && write_address_i == ControlDoorbell;
    if (write_ready_o && write_address_i == ControlRun) run_o <= write_bit_i;
    if (write_ready_o && write_address_i == ControlInterrupt) irq_o <= 1'b0;
    if (interrupt_i || (stopped && !was_stopped_q)) irq_o <= 1'b1;

    reading_q <= read_valid_i && read_ready_o;
    if (read_valid_i && read_ready_o) address_q <= read_address_i;
    if (reading_q) data_o <= value(address_q);
    data_valid_o <= reading_q || (data_valid_o && !data_ready_i);

    if (rst_i) begin
      cycles_o <= '0;
      write_ready_o <= '0;
      written_o <= '0;
      doorbell_o <= '0;
      run_o <= '0;
      irq_o <= '0;
      reading_q <= '0;
      data_valid_o <= '0;
    end
  end

`ifdef OCLFPGA_ASSERTIONS
  `OCLFPGA_ASSERT(a_write_is_taken_while_offered, write_ready_o |-> write_valid_i)
  `OCLFPGA_ASSERT(a_write_response_holds, written_o && !written_ready_i |=> written_o)
  `OCLFPGA_ASSERT(read_data_holds, data_valid_o && !data_ready_i |=> data_valid_o && $stable(data_o))
`endif

endmodule
