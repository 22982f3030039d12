// Issues instructions to the lanes in order, a beat in each cycle. A beat waits only for the same beat of its operands,
// so an instruction follows the one that it depends on through the pipeline, and a load's first beats need not wait
// for its last. The sequencer keeps a copy of the mask, v0, which spares the registers a read port.
module oclfpga_vector_sequencer
  import oclfpga_vector_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input  logic      job_valid_i,
    input  lane_job_t job_i,
    output logic      job_taken_o,

    output lane_control_t control_o,
    output logic [31:0]   read_scalar_o,
    output lanes_t        execute_mask_o,
    input  lanes_t        execute_bits_i,
    output lanes_t        write_lanes_o,
    input  lanes_t        write_bits_i,

    output mask_t   mask_o,
    output ticket_t mask_writes_o,  // how many instructions have finished writing it

    // The ring from memory.
    input  ring_place_t arrived_i,
    output ring_slot_t  to_receive_o,
    output ring_index_t read_place_o,

    // The ring to memory. The multiply stage writes at `sent_o`.
    input  ring_slot_t  freed_i,
    output logic        sends_o,
    output sending_t    sending_o,
    output ring_place_t sent_o,

    output logic    counted_o,
    output length_t count_o,     // from the cycle after `counted_o`
    output logic    busy_o,      // these two are for the counters
    output length_t elements_o,
    output logic    idle_o
);

  typedef enum int {
    Read,
    Execute,
    Multiply,
    Add,
    Normalise,
    Round,
    Write,
    Stages
  } stage_e;

  typedef struct packed {
    lane_op_t op;
    row_t     row;
    lanes_t   active;
    logic     last;
  } flight_t;

  /* verilator lint_off UNUSEDSIGNAL */
  flight_t flight_q[Stages];
  /* verilator lint_on UNUSEDSIGNAL */
  logic [Stages-1:0] writes_q;  // the stage holds a beat that will write its row

  // Issue

  logic valid_q;
  lane_job_t job_q;
  vector_beat_t beat_q;
  ring_slot_t to_send_q;
  ring_place_t to_receive_q;
  logic last;
  logic hazard;
  logic issues;
  logic finishes;
  lanes_t active;

  function automatic logic is_in_flight(vreg_t vreg);
    is_in_flight = 1'b0;
    for (int stage = 0; stage < Stages; stage++) begin
      is_in_flight |= writes_q[stage] && flight_q[stage].row == {vreg, beat_q};
    end
  endfunction

  always_comb begin
    hazard = 1'b0;
    if (valid_q) begin
      hazard = (reads_a(job_q.op) && is_in_flight(job_q.va))
          || (!job_q.op.use_scalar && is_in_flight(job_q.vb))
          || (job_q.op.has_c && is_in_flight(job_q.vc)) || (job_q.reads_mask && is_in_flight('0));
    end
  end

  assign to_receive_o = to_receive_q.slot;
  assign last = length_t'({beat_q, lane_t'(0)}) + length_t'(Lanes) >= job_q.length;
  assign issues = valid_q && !hazard && !(job_q.sends && ring_is_full(to_send_q, freed_i))
      && !(job_q.receives && to_receive_q == arrived_i);
  assign finishes = issues && last;
  assign job_taken_o = job_valid_i && (!valid_q || finishes);

  always_ff @(posedge clk_i) begin
    if (issues) beat_q <= last ? '0 : beat_q + 1'b1;
    if (finishes && job_q.sends) to_send_q <= to_send_q + 1'b1;
    if (issues && job_q.receives) to_receive_q <= last ? next_slot(to_receive_q.slot) : to_receive_q + 1'b1;
    if (finishes) valid_q <= 1'b0;
    if (job_taken_o) begin
      valid_q <= 1'b1;
      job_q <= job_i;
    end
    if (rst_i) begin
      valid_q <= '0;
      beat_q <= '0;
      to_send_q <= '0;
      to_receive_q <= '0;
    end
  end

  // The later stages

  logic read_valid_q;
  logic read_sends_q;
  logic read_counts_q;
  lanes_t read_mask_q;
  logic execute_valid_q;
  logic execute_sends_q;
  logic execute_counts_q;
  logic execute_is_short_q;  // it will overtake nothing by going straight to the write stage
  logic execute_is_long;
  logic count_is_final_q;

  assign active = lanes_t'(~(33'h1_ffff_ffff << job_q.length) >> {beat_q, lane_t'(0)})
      & (job_q.masked ? mask_o[beat_q] : '1);
  assign execute_is_long = writes_q[Execute] && !execute_is_short_q;
  assign idle_o = !valid_q && !read_valid_q && !execute_valid_q && !sends_o && writes_q == 0;

  always_ff @(posedge clk_i) begin
    read_valid_q <= issues;
    execute_valid_q <= read_valid_q;
    execute_sends_q <= read_valid_q && read_sends_q;
    sends_o <= execute_sends_q;
    execute_counts_q <= read_valid_q && read_counts_q;
    execute_is_short_q <= writes_q[Read] && flight_q[Read].op.unit == LaneAlu && !execute_is_long
        && writes_q[Normalise:Multiply] == 0;
    writes_q <= {
      writes_q[Round] || execute_is_short_q,
      writes_q[Normalise:Multiply],
      execute_is_long,
      writes_q[Read],
      issues && job_q.writes
    };

    if (works(!idle_o)) begin
      flight_q[Read] <= '{op: job_q.op, row: {job_q.vd, beat_q}, active: active, last: last};
      for (int stage = Execute; stage < Stages; stage++) flight_q[stage] <= flight_q[stage-1];
      if (execute_is_short_q) flight_q[Write] <= flight_q[Execute];

      read_sends_q <= job_q.sends;
      read_counts_q <= job_q.counts;
      read_place_o <= ring_index_t'(to_receive_q);
      read_scalar_o <= job_q.receives ? {{16{job_q.op.size == Width32}}, {8{job_q.op.size != Width8}}, 8'hff}
                                      : job_q.scalar | (job_q.op.numbers ? 32'({beat_q, lane_t'(0)}) : '0);
      read_mask_q <= mask_o[beat_q];
      execute_mask_o <= read_mask_q;
    end

    if (sends_o) sent_o <= flight_q[Multiply].last ? next_slot(sent_o.slot) : sent_o + 1'b1;
    if (execute_counts_q) begin
      count_o <= (count_is_final_q ? '0 : count_o) + length_t'($countones(execute_bits_i & flight_q[Execute].active));
      count_is_final_q <= flight_q[Execute].last;
    end
    if (writes_q[Write] && flight_q[Write].row.vreg == 0) begin
      for (int lane = 0; lane < Lanes; lane++) begin
        if (flight_q[Write].active[lane]) mask_o[flight_q[Write].row.beat][lane] <= write_bits_i[lane];
      end
      if (flight_q[Write].last) mask_writes_o <= mask_writes_o + 1'b1;
    end

    if (rst_i) begin
      read_valid_q <= '0;
      execute_valid_q <= '0;
      execute_sends_q <= '0;
      sends_o <= '0;
      execute_counts_q <= '0;
      execute_is_short_q <= '0;
      writes_q <= '0;
      sent_o <= '0;
      count_is_final_q <= 1'b1;
      mask_writes_o <= '0;
    end
  end

  assign counted_o = execute_counts_q && flight_q[Execute].last;
  assign write_lanes_o = writes_q[Write] ? flight_q[Write].active : '0;
  assign sending_o = '{
          store: flight_q[Multiply].op.has_c,
          adds: flight_q[Multiply].op.adds,
          size: flight_q[Multiply].op.size,
          active: flight_q[Multiply].active
      };
  assign busy_o = execute_valid_q;
  assign elements_o = execute_valid_q ? length_t'($countones(flight_q[Execute].active)) : '0;
  assign control_o = '{
          issue_valid: valid_q,
          issue_a: {job_q.va, beat_q},
          issue_b: {job_q.vb, beat_q},
          issue_c: {job_q.vc, beat_q},
          read_valid: read_valid_q,
          read_op: flight_q[Read].op,
          execute_valid: execute_valid_q,
          execute_is_short: execute_is_short_q,
          execute_op: flight_q[Execute].op,
          multiply_valid: writes_q[Multiply],
          multiply_unit: flight_q[Multiply].op.unit,
          multiply_size: flight_q[Multiply].op.size,
          add_valid: writes_q[Add],
          add_unit: flight_q[Add].op.unit,
          add_high: flight_q[Add].op.high,
          normalise_valid: writes_q[Normalise],
          normalise_is_float: flight_q[Normalise].op.unit == LaneFloat,
          round_valid: writes_q[Round],
          round_is_float: flight_q[Round].op.unit == LaneFloat,
          write_row: flight_q[Write].row
      };

`ifdef OCLFPGA_ASSERTIONS
  `OCLFPGA_ASSERT(a_short_beat_overtakes_nothing, execute_is_short_q |-> writes_q[Round:Multiply] == 0)
  `OCLFPGA_ASSERT(the_ring_and_the_job_agree, issues && job_q.receives |-> to_receive_q.beat == beat_q)
`endif

endmodule
