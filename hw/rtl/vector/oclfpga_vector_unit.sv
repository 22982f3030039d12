// The vector unit. The core hands over an instruction with its scalar operands and goes on. Every instruction queues
// for the lanes, and a load or a store queues for memory too. The two sides meet only in a ring for each direction, so
// loads run ahead of the arithmetic.
module oclfpga_vector_unit
  import oclfpga_soc_pkg::*;
  import oclfpga_bus_pkg::*;
  import oclfpga_vector_pkg::*;
(
    input logic         clk_i,
    input logic         rst_i,
    input logic         halted_i,
    input logic [29:12] write_floor_i,

    input  logic           valid_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input  dispatch_t      dispatch_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic           rounds_to_even_i,  // the lanes have no other rounding mode
    output logic           illegal_o,
    output length_t        answer_o,          // to vsetvli at once, or else to the last vcpop.m
    output vector_status_t status_o,

    output block_request_t request_o,
    output block_data_t    try_data_o,
    input  block_reply_t   reply_i,
    input  block_data_t    data_i,

    output fault_t  fault_o,
    output logic    busy_o,
    output length_t elements_o,
    output logic    idle_o
);

  // vsetvli and vsetivli

  width_e width_q;
  length_t length_q;
  logic configures;
  logic configuration_is_legal;
  logic has_immediate_length;
  width_e new_width;
  length_t new_length;
  length_t count;
  logic [31:0] word;

  assign word = dispatch_i.instruction;
  assign configures = word[6] && word[14:12] == 3'b111;
  assign has_immediate_length = word[31:30] == 2'b11;
  assign answer_o = configures ? new_length : count;

  // Every width has 32 elements. The C compiler also asks for e8,m1 before it moves a whole register.
  always_comb begin
    configuration_is_legal = word[29:28] == 0 && (has_immediate_length || word[31:30] == 0);
    new_width = WidthNone;
    unique case (word[25:20])
      6'b000_110: new_width = Width8;
      6'b001_111: new_width = Width16;
      6'b010_000: new_width = Width32;
      6'b000_000: configuration_is_legal &= has_immediate_length;
      default: configuration_is_legal = 1'b0;
    endcase
    if (has_immediate_length) new_length = length_t'(word[19:15]);
    else if (word[19:15] == 0) new_length = word[11:7] == 0 ? length_q : length_t'(Elements);
    else new_length = dispatch_i.a[31:5] != 0 ? length_t'(Elements) : length_t'(dispatch_i.a[4:0]);
  end

  always_ff @(posedge clk_i) begin
    if (valid_i && configures) begin
      width_q <= new_width;
      length_q <= new_length;
    end
    if (rst_i) begin
      width_q <= WidthNone;
      length_q <= '0;
    end
  end

  // Dispatch

  logic decodes;
  logic legal;
  logic queues;
  logic accesses;
  logic indexed;
  logic [1:0] size;
  logic [31:0] stride;
  lane_job_t new_job;
  memory_job_t new_access;
  ticket_t mask_writers_q;
  ticket_t jobs_q;
  logic counting_q;
  logic counted;
  logic job_taken;
  logic has_room_for_access;
  logic memory_idle;
  logic finished;

  oclfpga_vector_decode u_decode (
      .valid_i      (decodes),
      .instruction_i(word),
      .scalar_i     (dispatch_i.a),
      .stride_i     (dispatch_i.b),
      .width_i      (width_q),
      .length_i     (length_q),
      .legal_o      (legal),
      .job_o        (new_job),
      .indexed_o    (indexed),
      .stride_o     (stride)
  );

  assign size = new_job.op.size;
  assign decodes = valid_i && !configures;
  assign illegal_o = valid_i && (configures ? !configuration_is_legal
                                            : !legal || (new_job.op.is_float && !rounds_to_even_i));
  assign queues = decodes && !illegal_o && (new_job.length != 0 || new_job.counts);
  assign accesses = queues && !word[6];

  // A dense stride is a multiple of the size, so that no element lies across two blocks. A store with a stride of zero
  // would send several lanes to one byte.
  assign new_access = '{
          store: !new_job.receives,
          adds: new_job.op.adds,
          indexed: indexed,
          masked: new_job.masked,
          dense: !indexed && stride < BlockBytes && (block_offset_t'(stride) & within_element(size)) == 0
              && (new_job.receives || stride[BlockOffsetBits-1:0] != 0),
          size: size,
          length: new_job.length,
          mask_writes: mask_writers_q,
          stream: dispatch_i.pc[6:2] ^ dispatch_i.pc[11:7],
          stride: stride,
          base: dispatch_i.a
      };

  always_ff @(posedge clk_i) begin
    jobs_q <= jobs_q + ticket_t'(queues) - ticket_t'(job_taken);
    if (queues && new_job.writes && new_job.vd == 0) mask_writers_q <= mask_writers_q + 1'b1;
    if (queues && new_job.counts) counting_q <= 1'b1;
    if (counted) counting_q <= 1'b0;
    if (rst_i) begin
      jobs_q <= '0;
      mask_writers_q <= '0;
      counting_q <= '0;
    end
  end

  // One instruction may be in the core's execute stage as the next one issues.
  assign status_o.ready = jobs_q < ticket_t'(QueueDepth - 1) && has_room_for_access;
  assign status_o.counting = counting_q && !counted;

  oclfpga_vector_order u_order (
      .clk_i,
      .rst_i,
      .starts_i   (accesses),
      .store_i    (new_access.store),
      .reach_i    (indexed || !(stride[31:20] inside {'0, '1}) ? '1 : reach_of(dispatch_i.a[31:28])),
      .pc_i       (dispatch_i.pc),
      .finishes_i (finished),
      .has_room_o (has_room_for_access),
      .idle_o     (memory_idle),
      .loading_o  (status_o.loading),
      .storing_o  (status_o.storing),
      .oldest_pc_o(fault_o.pc)
  );

  // The lanes

  lane_job_t job;
  lane_job_t next_job;
  logic no_job;
  logic next_job_valid;
  logic next_job_taken;
  logic no_load;
  logic unused_jobs_full;
  logic lanes_idle;
  lane_control_t control;
  logic [31:0] read_scalar;
  lanes_t execute_mask;
  lanes_t execute_bits;
  lanes_t write_lanes;
  lanes_t write_bits;
  mask_t mask;
  ticket_t mask_writes;
  logic sends;
  sending_t sending;
  ring_place_t sent;
  ring_slot_t freed;
  ring_place_t arrived;
  ring_slot_t to_receive;
  ring_index_t read_place;
  words_t loaded;
  words_t addresses;
  words_t stored;

  oclfpga_fifo #(
      .Width($bits(lane_job_t)),
      .Depth(QueueDepth)
  ) u_jobs (
      .clk_i,
      .clear_i(rst_i),
      .push_i (queues),
      .data_i (new_job),
      .pop_i  (job_taken),
      .data_o (job),
      .empty_o(no_job),
      .full_o (unused_jobs_full)
  );

  oclfpga_vector_loads u_loads (
      .clk_i,
      .rst_i,
      .job_valid_i(!no_job),
      .job_i      (job),
      .job_taken_o(job_taken),
      .arriving_i (arrived.slot),
      .valid_o    (next_job_valid),
      .job_o      (next_job),
      .taken_i    (next_job_taken),
      .idle_o     (no_load)
  );

  oclfpga_vector_sequencer u_sequencer (
      .clk_i,
      .rst_i,
      .job_valid_i    (next_job_valid),
      .job_i          (next_job),
      .job_taken_o    (next_job_taken),
      .control_o      (control),
      .read_scalar_o  (read_scalar),
      .execute_mask_o (execute_mask),
      .execute_bits_i (execute_bits),
      .write_lanes_o  (write_lanes),
      .write_bits_i   (write_bits),
      .mask_o         (mask),
      .mask_writes_o  (mask_writes),
      .arrived_i      (arrived),
      .to_receive_o   (to_receive),
      .read_place_o   (read_place),
      .freed_i        (freed),
      .sends_o        (sends),
      .sending_o      (sending),
      .sent_o         (sent),
      .counted_o      (counted),
      .count_o        (count),
      .busy_o,
      .elements_o,
      .idle_o         (lanes_idle)
  );

  for (genvar lane = 0; lane < Lanes; lane++) begin : g_lane
    oclfpga_lane u_lane (
        .clk_i,
        .number_i         (lane_t'(lane)),
        .control_i        (control),
        .read_scalar_i    (read_scalar),
        .read_loaded_i    (loaded[lane]),
        .execute_mask_i   (execute_mask[lane]),
        .execute_bit_o    (execute_bits[lane]),
        .multiply_address_o(addresses[lane]),
        .multiply_stored_o(stored[lane]),
        .write_i          (write_lanes[lane]),
        .write_bit_o      (write_bits[lane])
    );
  end

  assign idle_o = no_job && no_load && lanes_idle && memory_idle;

  // Memory

  memory_job_t access;
  logic access_taken;
  logic no_access;
  logic unused_accesses_full;
  logic piece_valid;
  logic piece_ready;
  piece_t piece;

  oclfpga_fifo #(
      .Width($bits(memory_job_t)),
      .Depth(QueueDepth)
  ) u_accesses (
      .clk_i,
      .clear_i(rst_i),
      .push_i (accesses),
      .data_i (new_access),
      .pop_i  (access_taken),
      .data_o (access),
      .empty_o(no_access),
      .full_o (unused_accesses_full)
  );

  oclfpga_vector_walker u_walker (
      .clk_i,
      .rst_i,
      .job_valid_i  (!no_access),
      .job_i        (access),
      .job_taken_o  (access_taken),
      .mask_i       (mask),
      .mask_writes_i(mask_writes),
      .sends_i      (sends),
      .sent_i       (sent),
      .addresses_i  (addresses),
      .sending_i    (sending),
      .to_receive_i (to_receive),
      .valid_o      (piece_valid),
      .piece_o      (piece),
      .ready_i      (piece_ready)
  );

  oclfpga_vector_port u_port (
      .clk_i,
      .rst_i,
      .halted_i,
      .write_floor_i,
      .piece_valid_i  (piece_valid),
      .piece_i        (piece),
      .ready_o        (piece_ready),
      .finished_o     (finished),
      .sends_i        (sends),
      .sent_i         (ring_index_t'(sent)),
      .stored_i       (stored),
      .freed_o        (freed),
      .arrived_o      (arrived),
      .read_place_i   (read_place),
      .loaded_o       (loaded),
      .request_o,
      .try_data_o,
      .reply_i,
      .data_i,
      .fault_o        (fault_o.cause),
      .fault_address_o(fault_o.address)
  );

`ifdef OCLFPGA_ASSERTIONS
  `OCLFPGA_ASSERT(the_unit_was_ready, queues |-> $past(status_o.ready))
  `OCLFPGA_ASSERT(a_count_is_awaited, counted |-> counting_q)
`endif

endmodule
