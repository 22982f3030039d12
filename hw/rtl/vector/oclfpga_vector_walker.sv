// Cuts loads and stores into pieces, one in each cycle. A piece is as many neighbouring elements as lie in one block
// and in different lanes. A long stride goes an element at a time. An indexed piece also takes in the idle elements
// that follow it, wherever they point.
module oclfpga_vector_walker
  import oclfpga_bus_pkg::*;
  import oclfpga_vector_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input  logic        job_valid_i,
    input  memory_job_t job_i,
    output logic        job_taken_o,

    input mask_t   mask_i,
    input ticket_t mask_writes_i,

    // A beat that the lanes send to memory.
    input logic        sends_i,
    input ring_place_t sent_i,
    input words_t      addresses_i,
    input sending_t    sending_i,

    input ring_slot_t to_receive_i,

    output logic   valid_o,  // only if `ready_i`
    output piece_t piece_o,
    input  logic   ready_i
);

  // How many elements a piece has, and the bytes from its first to the next piece's, by the stride and the offset.
  typedef struct packed {
    logic [LaneBits:0]        count;
    logic [BlockOffsetBits:0] bytes;
  } step_t;

  typedef step_t [BlockBytes*BlockBytes-1:0] steps_t;

  function automatic steps_t all_steps();
    for (int stride = 0; stride < BlockBytes; stride++) begin
      for (int offset = 0; offset < BlockBytes; offset++) begin
        int count = 1;
        while (count < Lanes && offset + count * stride < BlockBytes) count++;
        all_steps[stride*BlockBytes+offset] = {(LaneBits + 1)'(count), (BlockOffsetBits + 1)'(count * stride)};
      end
    end
  endfunction

  localparam steps_t Steps = all_steps();

  // A sum of shifts, which Yosys does not give to a DSP block.
  function automatic block_offset_t times(block_offset_t stride, lane_t count);
    times = '0;
    for (int place = 0; place < LaneBits; place++) times += count[place] ? stride << place : '0;
  endfunction

  // What the lanes have sent. They may go on to change the mask, so each slot keeps a copy.

  (* ram_style = "distributed" *) logic [$bits(words_t)-1:0] sent_addresses[RingBeats];
  (* ram_style = "distributed" *) lanes_t sent_joins[RingBeats];
  (* ram_style = "distributed" *) logic [$bits(mask_t)-1:0] sent_masks[RingSlots];

  // Whether two neighbours can share an access: they are in one block, and would fault alike. A store's addresses must
  // also rise, so that no byte gets two values.
  function automatic logic can_share(logic [31:0] first, logic [31:0] second);
    logic [31:0] must_agree = ~32'(BlockBytes - 1) | 32'(within_element(sending_i.size));
    return ((first ^ second) & must_agree) == 0 && !sending_i.adds
        && (!sending_i.store || block_offset_t'(first) < block_offset_t'(second));
  endfunction

  // The lanes whose element is in the same piece as the one before.
  function automatic lanes_t joins();
    logic is_in_block = 1'b1;  // the last element, of its piece
    joins = '0;
    for (int lane = 1; lane < Lanes; lane++) begin
      automatic logic shares = is_in_block && can_share(addresses_i[lane-1], addresses_i[lane]);
      joins[lane] = shares || !sending_i.active[lane];
      is_in_block = shares || sending_i.active[lane];
    end
  endfunction

  // How many elements join from a lane on, counting its own.
  function automatic logic [LaneBits:0] run_length(lanes_t joined, lane_t first);
    lanes_t later = joined >> first;
    run_length = (LaneBits + 1)'(Lanes);
    for (int count = Lanes - 1; count > 0; count--) if (!later[count]) run_length = (LaneBits + 1)'(count);
  endfunction

  always_ff @(posedge clk_i) begin
    if (sends_i) begin
      sent_joins[ring_index_t'(sent_i)] <= joins();
      sent_addresses[ring_index_t'(sent_i)] <= addresses_i;
      sent_masks[slot_index_t'(sent_i.slot)] <= mask_i;
    end
  end

  // The walk

  logic valid_q;
  memory_job_t job_q;  // `base` moves on to each piece's first element
  vector_beat_t beat_q;  // these two number that element
  lane_t lane_q;
  ring_slot_t load_slot_q;
  ring_slot_t sent_slot_q;
  logic was_sent;
  logic has_operands;
  ring_place_t sent_place;
  step_t step;
  logic [LaneBits:0] count;
  logic [4:0] next_element;
  length_t remaining;
  logic last;

  // A dense piece may reach into the next beat.
  assign was_sent = job_q.store || job_q.indexed;
  assign sent_place = '{slot: sent_slot_q, beat: beat_q};
  assign has_operands = was_sent ? sent_i != sent_place && (job_q.indexed || &beat_q || sent_i != sent_place + 1'b1)
                                 : !job_q.masked || job_q.mask_writes == mask_writes_i;
  assign valid_o = valid_q && ready_i && has_operands && (job_q.store || !ring_is_full(load_slot_q, to_receive_i));

  assign step = Steps[{block_offset_t'(job_q.stride), block_offset_t'(job_q.base)}];
  assign count = job_q.dense ? step.count : job_q.indexed ? run_length(sent_joins[ring_index_t'(sent_place)], lane_q) : 1;
  assign next_element = {beat_q, lane_q} + 5'(count);
  assign remaining = job_q.length - length_t'({beat_q, lane_q});
  assign last = length_t'(count) >= remaining;
  assign job_taken_o = job_valid_i && (!valid_q || (valid_o && last));

  always_comb begin
    automatic words_t addresses = 'x;
    automatic mask_t mask = 'x;
    automatic lane_t distance = 'x;
    automatic vector_beat_t beat = 'x;
    piece_o = 'x;
    if (valid_q) begin
      addresses = job_q.indexed ? sent_addresses[ring_index_t'(sent_place)] : 'x;
      mask = !job_q.masked ? '1 : was_sent ? sent_masks[slot_index_t'(sent_slot_q)] : mask_i;

      piece_o.store = job_q.store;
      piece_o.adds = job_q.adds;
      piece_o.size = job_q.size;
      piece_o.address = job_q.indexed ? addresses[lane_q] : job_q.base;
      piece_o.place = ring_index_t'({job_q.store ? sent_slot_q : load_slot_q, beat_q});
      piece_o.first_lane = lane_q;
      piece_o.next_place = last ? next_slot(load_slot_q) : {load_slot_q, next_element[LaneBits+:BeatBits]};
      piece_o.last = last;
      piece_o.frees_slot = last && was_sent;

      // The prefetcher follows each line of a dense load from one run of the instruction to the next,
      // and any other strided load from element to element.
      piece_o.trains = !job_q.indexed && (!job_q.dense || {beat_q, lane_q} == 0
          || job_q.base[LineOffsetBits-1:BlockOffsetBits] == 0);
      piece_o.stream = job_q.stream;

      for (int lane = 0; lane < Lanes; lane++) begin
        distance = lane_t'(lane) - lane_q;
        beat = beat_q + vector_beat_t'(lane_t'(lane) < lane_q);
        piece_o.offsets[lane] = job_q.indexed ? block_offset_t'(addresses[lane])
                              : block_offset_t'(job_q.base) + times(block_offset_t'(job_q.stride), distance);
        piece_o.active[lane] = {1'b0, distance} < count && mask[beat][lane] && beat >= beat_q
            && length_t'({beat, lane_t'(lane)}) < job_q.length;
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (valid_o) begin
      job_q.base <= job_q.base + (job_q.dense ? 32'(step.bytes) : job_q.stride);
      if (job_q.dense && piece_o.trains) job_q.stream <= job_q.stream + 5'd11;
      {beat_q, lane_q} <= last ? '0 : next_element;
      if (last) valid_q <= 1'b0;
      if (last && !job_q.store) load_slot_q <= load_slot_q + 1'b1;
      if (last && was_sent) sent_slot_q <= sent_slot_q + 1'b1;
    end
    if (job_taken_o) begin
      valid_q <= 1'b1;
      job_q <= job_i;
    end
    if (rst_i) begin
      valid_q <= '0;
      beat_q <= '0;
      lane_q <= '0;
      load_slot_q <= '0;
      sent_slot_q <= '0;
    end
  end

endmodule
