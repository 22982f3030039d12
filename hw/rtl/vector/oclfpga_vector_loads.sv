// Loads wait here for their values, while the lanes go on with later instructions. The oldest is handed to the lanes,
// to be written to its register, once it has all arrived or an instruction cannot go on without it.
module oclfpga_vector_loads
  import oclfpga_vector_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input  logic      job_valid_i,
    input  lane_job_t job_i,
    output logic      job_taken_o,

    input ring_slot_t arriving_i,  // the slots before this one are complete

    output logic      valid_o,
    output lane_job_t job_o,
    input  logic      taken_i,
    output logic      idle_o
);

  typedef struct packed {
    vreg_t      vd;
    logic       masked;
    logic [1:0] size;
    length_t    length;
  } load_t;

  // There is a place for each slot of the ring from memory. With more, a load could wait for room in the ring, and a
  // store that holds the lanes could wait for that load.
  load_t loads_q[RingSlots];
  logic [RingSlots-1:0] waits_q;
  ring_slot_t head_q;
  ring_slot_t tail_q;
  load_t newest;
  load_t oldest;
  logic full;
  logic only_receives;  // so it needs nothing of the lanes yet
  logic is_held_up;
  logic receives;

  function automatic logic depends_on(vreg_t loaded, logic masked);
    return (reads_a(job_i.op) && job_i.va == loaded) || (!job_i.op.use_scalar && job_i.vb == loaded)
        || (job_i.op.has_c && job_i.vc == loaded) || (job_i.reads_mask && loaded == 0)
        || (job_i.writes && (job_i.vd == loaded || (job_i.vd == 0 && masked)));
  endfunction

  assign idle_o = waits_q == 0;
  assign full = &waits_q;
  assign newest = '{vd: job_i.vd, masked: job_i.masked, size: job_i.op.size, length: job_i.length};
  assign oldest = idle_o ? newest : loads_q[slot_index_t'(head_q)];
  assign only_receives = job_i.receives && !job_i.sends;

  always_comb begin
    is_held_up = job_i.receives && full;
    if (!idle_o && !only_receives) begin
      for (int slot = 0; slot < RingSlots; slot++) begin
        is_held_up |= waits_q[slot] && depends_on(loads_q[slot].vd, loads_q[slot].masked);
      end
    end
  end

  assign receives = (job_valid_i && is_held_up) || (arriving_i != head_q && (!idle_o || (job_valid_i && only_receives)));
  assign valid_o = receives || (job_valid_i && !only_receives);
  assign job_taken_o = job_valid_i && (only_receives ? !full : taken_i && !receives);

  // The lanes extend what a load receives to a word.
  always_comb begin
    job_o = job_i;
    job_o.writes = job_i.writes && !job_i.receives;
    job_o.receives = receives;
    if (receives) begin
      job_o.op = '0;
      job_o.op.alu = LaneExtend;
      job_o.op.bitwise = BitwiseAnd;
      job_o.op.a_source = FromMemory;
      job_o.op.use_scalar = 1'b1;
      job_o.op.is_signed = oldest.size == Width16;
      job_o.op.size = oldest.size;
      job_o.vd = oldest.vd;
      job_o.reads_mask = oldest.masked;
      job_o.masked = oldest.masked;
      job_o.writes = 1'b1;
      job_o.sends = 1'b0;
      job_o.counts = 1'b0;
      job_o.length = oldest.length;
    end
  end

  always_ff @(posedge clk_i) begin
    if (job_valid_i && !full) loads_q[slot_index_t'(tail_q)] <= newest;  // `job_taken_o` comes late
    if (job_taken_o && job_i.receives) begin
      waits_q[slot_index_t'(tail_q)] <= 1'b1;
      tail_q <= tail_q + 1'b1;
    end
    if (taken_i && receives) begin
      waits_q[slot_index_t'(head_q)] <= 1'b0;
      head_q <= head_q + 1'b1;
    end
    if (rst_i) begin
      waits_q <= '0;
      head_q <= '0;
      tail_q <= '0;
    end
  end

`ifdef OCLFPGA_ASSERTIONS
  `OCLFPGA_ASSERT(each_load_has_a_place, $countones(waits_q) == int'(ring_slot_t'(tail_q - head_q)))
`endif

endmodule
