// Takes pieces through the load-store unit in order, in the cycles that the core leaves free.
//
//     offer, try, data, align
//
// When a piece misses, those behind it are still tried, only to get their lines on the way. Once the cache has moved
// a line, the port goes back to the oldest.
module oclfpga_vector_port
  import oclfpga_soc_pkg::*;
  import oclfpga_bus_pkg::*;
  import oclfpga_vector_pkg::*;
(
    input logic         clk_i,
    input logic         rst_i,
    input logic         halted_i,
    input logic [29:12] write_floor_i,

    input  logic   piece_valid_i,
    input  piece_t piece_i,
    output logic   ready_o,
    output logic   finished_o,     // an instruction's last piece

    // The ring from the lanes.
    input  logic        sends_i,
    input  ring_index_t sent_i,
    input  words_t      stored_i,
    output ring_slot_t  freed_o,

    // The ring to the lanes.
    output ring_place_t arrived_o,
    input  ring_index_t read_place_i,
    output words_t      loaded_o,

    output block_request_t request_o,
    output block_data_t    try_data_o,
    input  block_reply_t   reply_i,
    input  block_data_t    data_i,      // a cycle after the try

    output fault_e      fault_o,
    output logic [31:0] fault_address_o
);

  typedef logic [$clog2(QueueDepth)-1:0] index_t;

  function automatic ring_index_t lane_place(ring_index_t place, lane_t first_lane, lane_t lane);
    return place + ring_index_t'(lane < first_lane);
  endfunction

  // The queue

  (* ram_style = "distributed" *) logic [$bits(piece_t)-1:0] queue[QueueDepth];
  index_t head_q;
  index_t offer_q;
  index_t untried_q;  // the first piece that has never been offered
  index_t tail_q;
  logic missed_q;
  logic moved_q;
  logic frees_q;  // a try ends late in its cycle, and the lanes are far away
  logic rewinds;
  logic offer_valid;
  logic offer_taken;
  piece_t offer;
  fault_e offer_fault;

  logic try_valid_q;
  logic try_is_new_q;
  logic try_is_oldest;
  logic try_done;
  piece_t try_q;
  fault_e try_fault_q;
  block_mask_t try_bytes_q;

  assign ready_o = index_t'(tail_q + 1'b1) != head_q;
  assign rewinds = missed_q && moved_q;
  assign offer = queue[offer_q];
  assign offer_valid = offer_q != tail_q && !rewinds;
  assign offer_taken = offer_valid && reply_i.taken;

  assign try_is_oldest = try_valid_q && !missed_q;
  assign try_done = try_is_oldest && (try_q.active == 0 || (try_fault_q == FaultNone && reply_i.done));
  assign finished_o = try_done && try_q.last;

  always_ff @(posedge clk_i) begin
    if (piece_valid_i) begin
      queue[tail_q] <= piece_i;
      tail_q <= tail_q + 1'b1;
    end
    if (offer_taken) offer_q <= offer_q + 1'b1;
    if (offer_taken && offer_q == untried_q) untried_q <= untried_q + 1'b1;
    try_valid_q <= offer_taken;
    moved_q <= reply_i.moved;
    if (try_done) head_q <= head_q + 1'b1;
    frees_q <= try_done && try_q.frees_slot;
    if (frees_q) freed_o <= freed_o + 1'b1;
    if (try_is_oldest && !try_done) missed_q <= 1'b1;
    if (rewinds) begin
      offer_q <= head_q;
      missed_q <= 1'b0;
    end
    if (rst_i) begin
      head_q <= '0;
      offer_q <= '0;
      untried_q <= '0;
      tail_q <= '0;
      missed_q <= '0;
      try_valid_q <= '0;
      frees_q <= '0;
      freed_o <= '0;
    end
  end

  // Offer: check the address, and gather a store's bytes from the lanes. Only the scratchpad can be added to.

  logic [3:0][Lanes-1:0][7:0] offer_bytes;

  for (genvar lane = 0; lane < Lanes; lane++) begin : g_stored
    (* ram_style = "distributed" *) logic [31:0] ring[RingBeats];
    always_ff @(posedge clk_i) if (sends_i) ring[sent_i] <= stored_i[lane];
    assign {offer_bytes[3][lane], offer_bytes[2][lane], offer_bytes[1][lane], offer_bytes[0][lane]}
        = ring[lane_place(offer.place, offer.first_lane, lane_t'(lane))];
  end

  oclfpga_access_check #(
      .ScratchpadBytes(DeviceScratchpadBytes)
  ) u_check (
      .op_i        (offer.store && !offer.adds ? MemStore : MemLoad),
      .size_i      (offer.size),
      .address_i   (offer.address),
      .write_floor_i,
      .locked_out_i(1'b1),
      .fault_o     (offer_fault)
  );

  always_ff @(posedge clk_i)
    if (offer_valid) begin
      automatic block_mask_t covered[Lanes];
      automatic block_mask_t bytes = '0;
      for (int lane = 0; lane < Lanes; lane++) begin
        automatic logic [3:0] element = {{2{offer.size[1]}}, offer.size != 0, 1'b1} & {4{offer.active[lane]}};
        automatic block_offset_t offset = offer.offsets[lane];
        automatic logic [3:0] in_word = element << offset[1:0];
        covered[lane] = block_mask_t'(in_word) << {offset[BlockOffsetBits-1:2], 2'b0};
        bytes |= covered[lane];
      end
      if (offer.store) begin
        for (int place = 0; place < BlockBytes; place++) begin
          automatic lane_t source = '0;
          for (int lane = 0; lane < Lanes; lane++) source |= covered[lane][place] ? lane_t'(lane) : '0;
          try_data_o[8*place+:8] <= offer_bytes[place%4][source];
        end
      end
      try_q <= offer;
      try_is_new_q <= offer_q == untried_q;
      try_fault_q <= offer.adds && offer.address[31] && offer_fault == FaultNone ? FaultLoad : offer_fault;
      try_bytes_q <= bytes;
    end

  // Try

  assign request_o = '{
          offer_valid: offer_valid,
          offer_store: offer.store,
          offer_adds: offer.adds,
          offer_address: offer.address,
          try_valid: try_valid_q && try_q.active != 0 && try_fault_q == FaultNone && !rewinds && !halted_i,
          try_in_order: !missed_q,
          try_store: try_q.store,
          try_adds: try_q.adds,
          try_address: try_q.address,
          try_trains: try_is_new_q && try_q.trains,
          try_stream: try_q.stream,
          try_bytes: try_bytes_q
      };

  // All the elements of a piece fault alike, so the fault is the first active one's.
  assign fault_o = try_is_oldest && try_q.active != 0 ? try_fault_q : FaultNone;

  always_comb begin
    automatic lane_t first = 'x;
    if (fault_o != FaultNone) begin
      // Later assignments win: the lowest lane from the piece's first on, else the lowest of all.
      for (int onwards = 0; onwards < 2; onwards++) begin
        for (int lane = Lanes - 1; lane >= 0; lane--) begin
          if (try_q.active[lane] && (onwards == 0 || lane_t'(lane) >= try_q.first_lane)) first = lane_t'(lane);
        end
      end
    end
    fault_address_o = {try_q.address[31:BlockOffsetBits], try_q.offsets[first]};
  end

  // Data and align. What lies above a narrow element in its slot means nothing.

  logic data_valid_q;
  logic align_valid_q;
  /* verilator lint_off UNUSEDSIGNAL */
  piece_t data_q;
  piece_t align_q;
  /* verilator lint_on UNUSEDSIGNAL */
  block_data_t align_block_q;

  always_ff @(posedge clk_i) begin
    data_valid_q <= try_done && !try_q.store;
    align_valid_q <= data_valid_q;
    if (try_valid_q) data_q <= try_q;
    if (data_valid_q) begin
      align_q <= data_q;
      align_block_q <= data_i;
    end
    if (align_valid_q) arrived_o <= align_q.next_place;
    if (rst_i) begin
      data_valid_q <= '0;
      align_valid_q <= '0;
      arrived_o <= '0;
    end
  end

  for (genvar lane = 0; lane < Lanes; lane++) begin : g_loaded
    (* ram_style = "distributed" *) logic [31:0] ring[RingBeats];

    always_ff @(posedge clk_i)
      if (align_valid_q && align_q.active[lane]) begin
        automatic block_offset_t offset = align_q.offsets[lane];
        automatic logic [31:0] word = align_block_q[32*offset[BlockOffsetBits-1:2]+:32];
        automatic logic [15:0] half = offset[1] ? word[31:16] : word[15:0];
        ring[lane_place(align_q.place, align_q.first_lane, lane_t'(lane))]
            <= {word[31:16], half[15:8], offset[0] ? half[15:8] : half[7:0]};
      end

    assign loaded_o[lane] = ring[read_place_i];
  end

`ifdef OCLFPGA_ASSERTIONS
  `OCLFPGA_ASSERT(the_queue_never_overflows, piece_valid_i |-> ready_o)
  `OCLFPGA_ASSERT(pieces_are_done_in_order, try_done |-> try_q == queue[head_q])
`endif

endmodule
