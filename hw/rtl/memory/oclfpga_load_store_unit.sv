// Two stages after execute: the try stage attempts an access, and in the data stage a load's value arrives.
// An access that cannot be done at once joins a queue, and is replayed when something has moved. Meanwhile the
// core goes on: the scratchpad is always open, and cached loads pass each other. All else stays in order.
// The vector unit has the cycles that are left, and tries its own accesses again.
module oclfpga_load_store_unit
  import oclfpga_soc_pkg::*;
  import oclfpga_bus_pkg::*;
  import oclfpga_core_pkg::*;
  import oclfpga_vector_pkg::*;
#(
    parameter bit Host            = 1'b0,
    parameter bit Vector          = 1'b0,
    parameter int ScratchpadBytes = 4096,
    parameter int CacheBytes      = 16384
) (
    input logic         clk_i,
    input logic         rst_i,
    input logic         stopped_i,      // take no new access
    input logic         halted_i,       // nor finish an old one
    input logic [29:12] write_floor_i,
    input logic         locked_out_i,   // `access_i` may not reach a register

    output logic        ready_o,          // for an access or a product in the next cycle
    output logic        waits_o,
    output logic        hold_fetch_o,
    input  logic        access_valid_i,
    input  logic        product_valid_i,
    input  access_t     access_i,
    input  logic [31:0] product_i,        // these two come a cycle later
    input  logic [ 5:0] stream_i,
    output result_t     loaded_o,
    output fault_e      fault_o,
    output logic [31:0] fault_address_o,
    output logic        miss_o,
    output logic        still_o,          // nothing changes until `io_ready_i`

    /* verilator lint_off UNUSEDSIGNAL */
    input  block_request_t block_i,
    input  block_data_t    block_data_i,
    /* verilator lint_on UNUSEDSIGNAL */
    output block_reply_t   block_o,
    output block_data_t    block_data_o,  // a cycle after the try

    output logic drop_code_o,
    input  logic code_idle_i,

    output request_t  request_o,
    input  logic      grant_i,
    input  logic      writing_i,
    output beat_t     beat_o,
    input  logic      response_valid_i,
    input  response_t response_i,

    output io_t         io_o,
    input  logic        io_ready_i,
    input  logic [31:0] io_data_i
);

  // The replay queue

  localparam int Depth = 16;
  typedef logic [$clog2(Depth)-1:0] index_t;

  (* ram_style = "distributed" *) logic [$bits(access_t)-1:0] queue[Depth];
  index_t head_q;
  index_t replay_q;  // the next entry to replay
  index_t tail_q;
  logic awake_q;  // something has moved since the oldest access last failed
  logic empty;
  logic wants_replay;
  logic replays;
  index_t probe_q;  // the next entry to probe
  logic probes;
  logic try_is_probe_q;
  logic moved;
  logic sweeping;
  access_t next_access;
  fault_e execute_fault;

  // What has joined the queue since it was last empty.
  logic has_store_q;
  logic has_uncached_q;
  logic has_io_q;

  access_t try_access_q;
  logic try_is_new_q;
  logic try_is_replay_q;
  logic try_is_product_q;
  logic try_is_oldest;  // no earlier access waits
  logic try_valid;
  logic try_is_allowed;  // if new
  logic try_joins;  // the queue
  logic try_done;
  logic try_to_scratchpad;
  logic try_to_io;
  logic try_to_cache;
  logic try_to_memory;  // past the cache: an atomic, or an uncached address
  logic try_is_store;

  assign empty = head_q == tail_q;
  assign wants_replay = awake_q && replay_q != tail_q;
  assign replays = wants_replay && !access_valid_i && !product_valid_i;
  assign next_access = access_valid_i || product_valid_i ? access_i : queue[Vector && !awake_q ? probe_q : replay_q];
  assign ready_o = !wants_replay && !sweeping && index_t'(tail_q - head_q) < index_t'(Depth - 3);
  assign waits_o = !empty;
  assign hold_fetch_o = has_io_q && !empty;  // the register may be DROP_CODE

  assign try_is_oldest = try_is_replay_q || empty;
  assign try_is_allowed = !stopped_i && fault_o == FaultNone;
  assign try_valid = (try_is_replay_q && !halted_i) || (try_is_new_q && try_is_allowed);
  assign try_joins = try_is_new_q && !try_done && (try_is_allowed || !Vector);

  always_ff @(posedge clk_i) begin
    try_is_new_q <= access_valid_i;
    try_is_product_q <= product_valid_i;
    try_is_replay_q <= replays;
    try_access_q <= next_access;
    if (replays) replay_q <= replay_q + 1'b1;
    if (empty) begin
      has_store_q <= '0;
      has_uncached_q <= '0;
      has_io_q <= '0;
    end

    if (try_joins) tail_q <= tail_q + 1'b1;
    if (try_is_new_q) begin  // `try_done` comes late, and none of this harms if the access was done
      queue[tail_q] <= try_access_q;
      if (try_is_store && try_to_cache) has_store_q <= 1'b1;
      if (try_to_io || try_to_memory) has_uncached_q <= 1'b1;
      if (try_to_io) has_io_q <= 1'b1;
    end
    if (try_is_replay_q && try_done) head_q <= head_q + 1'b1;
    if (try_is_replay_q && !try_done) begin
      replay_q <= head_q;
      try_is_replay_q <= 1'b0;
    end
    awake_q <= moved || (awake_q && !((try_is_new_q || try_is_replay_q) && try_is_oldest && !try_done));
    if (rst_i) begin
      head_q <= '0;
      replay_q <= '0;
      tail_q <= '0;
      try_is_new_q <= '0;
      try_is_product_q <= '0;
      try_is_replay_q <= '0;
      awake_q <= '0;
    end
  end

  // Lanes work on many rows, whose scalar loads miss together. While the oldest waits, the others fetch their lines.

  assign probes = Vector && !awake_q && probe_q != tail_q && !access_valid_i && !product_valid_i && !has_uncached_q;

  always_ff @(posedge clk_i) begin
    try_is_probe_q <= probes;
    if (probes) probe_q <= probe_q + 1'b1;
    if (awake_q) probe_q <= head_q;
    if (rst_i) probe_q <= '0;
  end

  // The vector unit's offer. A scalar access that could meet it and is still in the queue is an earlier one.
  // The scratchpad cannot give a row as it is being written. An addition is written a cycle later than a store, and
  // only another addition can follow it closely.

  logic block_claims;
  logic try_is_block_q;
  logic block_stores;
  logic block_adds;
  logic block_to_cache;
  logic writes_sum;

  assign block_stores = try_is_block_q && block_i.try_store && !block_i.try_adds;
  assign block_adds = try_is_block_q && block_i.try_adds;
  assign block_to_cache = block_i.try_address[31];
  assign block_o.taken = !access_valid_i && !replays && !probes && !sweeping
      && (block_i.offer_address[31] ? empty || !(block_i.offer_store || has_store_q || has_uncached_q)
          : block_i.offer_adds ? !block_stores
          : (block_i.offer_store || !block_stores) && !block_adds && !writes_sum);
  assign block_claims = Vector && block_i.offer_valid && block_o.taken;

  always_ff @(posedge clk_i) try_is_block_q <= block_claims;

  // The try stage

  localparam int CacheRowBytes = Vector ? BlockBytes : BusBytes;
  localparam int ScratchpadRowBytes = Vector ? BlockBytes : 4;

  logic [1:0] try_size;
  logic [3:0] try_bytes;
  logic [31:0] try_store_data;
  logic [31:0] scratchpad_data;
  logic [31:0] word_data;
  logic [CacheRowBytes-1:0] try_row_bytes;
  logic [8*CacheRowBytes-1:0] try_row;
  logic [8*CacheRowBytes-1:0] cache_data;
  logic [8*ScratchpadRowBytes-1:0] scratchpad_row;
  /* verilator lint_off UNUSEDSIGNAL */
  logic [31:0] next_address;
  logic [31:0] try_address;
  /* verilator lint_on UNUSEDSIGNAL */
  logic block_valid;
  logic writes_scratchpad;
  logic cache_done;
  logic cache_moved;
  logic cache_idle;
  logic try_cached;
  logic try_uncached;
  logic flush;
  logic lines_sent;
  logic word_free;
  logic word_answered;
  logic word_starts;
  logic word_queued;
  logic word_moved;
  request_t line_request;
  request_t word_request;

  assign try_size = try_access_q.mode[1:0];
  assign try_is_store = try_access_q.op == MemStore;
  assign try_bytes = (try_size == 0 ? 4'b0001 : try_size == 1 ? 4'b0011 : 4'b1111) << try_access_q.address[1:0];
  assign try_store_data = repeated(try_access_q.data, try_size);

  assign block_valid = Vector && block_i.try_valid;
  assign try_address = try_is_block_q ? block_i.try_address : try_access_q.address;
  assign try_row = try_is_block_q ? block_data_i[8*CacheRowBytes-1:0] : {(CacheRowBytes / 4) {try_store_data}};
  assign try_row_bytes = try_is_block_q ? block_i.try_bytes[CacheRowBytes-1:0]
                       : CacheRowBytes'(try_bytes) << {try_access_q.address[$clog2(CacheRowBytes)-1:2], 2'b0};

  oclfpga_access_check #(
      .Host           (Host),
      .ScratchpadBytes(ScratchpadBytes)
  ) u_check (
      .op_i     (access_i.op),
      .size_i   (access_i.mode[1:0]),
      .address_i(access_i.address),
      .write_floor_i,
      .locked_out_i,
      .fault_o  (execute_fault)
  );

  always_ff @(posedge clk_i) fault_o <= access_valid_i && !rst_i ? execute_fault : FaultNone;
  assign fault_address_o = fault_o == FaultTrap ? try_access_q.data : try_access_q.address;

  // The top two bits are enough to route an access that has no fault.
  assign try_to_scratchpad = try_access_q.address[31:30] == ScratchpadBase[31:30];
  assign try_to_io = try_access_q.address[31:30] == IoBase[31:30];
  assign try_to_cache = try_access_q.address[31:30] == MemoryBase[31:30] && try_access_q.op inside {MemLoad, MemStore};
  assign try_to_memory = try_access_q.address[31] && !try_to_cache;

  // Its block RAMs lie far apart, so it is read a stage early.
  localparam int ScratchpadBits = $clog2(ScratchpadBytes);
  assign next_address = Vector && !access_valid_i ? block_i.offer_address : access_i.address;
  assign writes_scratchpad = (try_valid && try_to_scratchpad && try_is_store)
      || (block_valid && !block_to_cache && block_stores && block_i.try_in_order);

  logic [ScratchpadBits-1:2] sum_index;
  logic [31:0] sum;

  if (Vector) begin : g_adder
    oclfpga_scratchpad_adder #(
        .IndexBits(ScratchpadBits - 2)
    ) u_adder (
        .clk_i,
        .valid_i (block_valid && block_adds && block_i.try_in_order),
        .index_i (block_i.try_address[ScratchpadBits-1:2]),
        .word_i  (scratchpad_data),
        .addend_i(block_data_i[32*block_i.try_address[BlockOffsetBits-1:2]+:32]),
        .valid_o (writes_sum),
        .index_o (sum_index),
        .sum_o   (sum)
    );
  end else begin : g_no_adder
    assign {writes_sum, sum_index, sum} = '0;
  end

  oclfpga_scratchpad #(
      .Bytes   (ScratchpadBytes),
      .RowBytes(ScratchpadRowBytes)
  ) u_scratchpad (
      .clk_i,
      .read_i       (access_valid_i || block_claims),
      .read_index_i (next_address[ScratchpadBits-1:2]),
      .row_o        (scratchpad_row),
      .word_o       (scratchpad_data),
      .write_i      (writes_sum ? ScratchpadRowBytes'(4'hf) << {sum_index[BlockOffsetBits-1:2], 2'b0}
                     : !writes_scratchpad ? '0
                     : ScratchpadRowBytes'(Vector ? try_row_bytes : CacheRowBytes'(try_bytes))),
      .write_index_i(writes_sum ? sum_index : try_address[ScratchpadBits-1:2]),
      .data_i       (writes_sum ? {(ScratchpadRowBytes / 4) {sum}} : try_row[8*ScratchpadRowBytes-1:0])
  );

  line_t next_line;
  assign next_line = Vector && !access_valid_i && !replays && !probes ? block_i.offer_address[LineOffsetBits+:LineBits]
                                                                      : next_access.address[LineOffsetBits+:LineBits];

  // Behind a flush or an atomic, an access may not even fetch its line.
  assign try_cached = try_to_cache
      && ((try_valid && (try_is_oldest || !has_uncached_q)) || (try_is_probe_q && !awake_q && !halted_i));
  assign try_uncached = try_valid && (try_to_io || try_to_memory) && try_is_oldest;

  oclfpga_data_cache #(
      .Bytes   (CacheBytes),
      .RowBytes(CacheRowBytes),
      .Vector  (Vector)
  ) u_cache (
      .clk_i,
      .rst_i,
      .claim_i   (access_valid_i || replays || probes || (block_claims && block_i.offer_address[31])),
      .line_i    (next_line),
      .load_i    ((try_cached && !try_is_store) || (block_valid && block_to_cache && !block_stores)),
      .store_i   ((try_cached && try_is_store) || (block_valid && block_to_cache && block_stores)),
      .evict_i   (try_uncached && try_to_memory && word_free),
      .in_order_i(try_is_block_q ? block_i.try_in_order
                                 : !try_is_probe_q && (try_is_oldest || !(try_is_store || has_store_q))),
      .word_i    (try_address[2+:WordIndexBits]),
      .bytes_i   (try_row_bytes),
      .data_i    (try_row),
      .is_new_i  (try_is_block_q ? block_i.try_trains : try_is_new_q),
      .stream_i  (try_is_block_q ? {2'b10, block_i.try_stream} : {1'b0, stream_i}),
      .done_o    (cache_done),
      .data_o    (cache_data),
      .miss_o,
      .pause_i   (word_queued),
      .flush_i   (flush),
      .sweeping_o(sweeping),
      .moved_o   (cache_moved),
      .all_sent_o(lines_sent),
      .idle_o    (cache_idle),
      .request_o (line_request),
      .grant_i   (grant_i && !lines_sent),
      .beat_o,
      .fill_i    (response_valid_i && response_i.id < IdWord),
      .response_i
  );

  assign word_starts = try_uncached && word_free && (try_to_io || cache_done);

  oclfpga_word_port u_word (
      .clk_i,
      .rst_i,
      .halted_i,
      .start_i        (word_starts),
      .io_i           (try_to_io),
      .op_i           (try_access_q.op),
      .address_i      (try_access_q.address[AddressBits-1:2]),
      .bytes_i        (try_bytes),
      .data_i         (try_store_data),
      .free_o         (word_free),
      .answered_o     (word_answered),
      .data_o         (word_data),
      .collect_i      (try_uncached),
      .moved_o        (word_moved),
      .lines_sent_i   (lines_sent),
      .writing_i,
      .queued_o       (word_queued),
      .flush_o        (flush),
      .sweeping_i     (sweeping),
      .drop_code_o,
      .code_idle_i,
      .request_o      (word_request),
      .grant_i        (grant_i && lines_sent),
      .response_i     (response_valid_i && response_i.id == IdWord),
      .response_data_i(response_i.data[31:0]),
      .io_o,
      .io_ready_i,
      .io_data_i
  );

  always_comb begin
    request_o = lines_sent ? word_request : line_request;
    request_o.word = word_request.word;
    request_o.bytes = word_request.bytes;
    request_o.data = word_request.data;
  end

  assign moved = cache_moved || word_moved;
  assign try_done = try_to_scratchpad || (cache_done && (try_to_cache || try_is_store))
      || (try_uncached && word_answered);
  assign block_o.done = !block_to_cache || cache_done;
  assign block_o.moved = moved;
  assign still_o = io_o.valid && cache_idle && !awake_q && !try_is_new_q && !try_is_replay_q && !try_is_product_q;

  // The data stage

  logic data_valid_q;
  logic [31:0] data_value;
  reg_t data_rd_q;

  always_ff @(posedge clk_i) begin
    data_valid_q <= !rst_i && (try_is_product_q || (try_valid && try_done)) && try_access_q.rd != 0;
    data_rd_q <= try_access_q.rd;
  end

  if (Vector) begin : g_blocks
    logic from_cache_q;
    block_data_t row_q;

    always_ff @(posedge clk_i) begin
      from_cache_q <= block_to_cache;
      if (try_is_block_q) row_q <= scratchpad_row;
    end
    assign block_data_o = from_cache_q ? cache_data : row_q;
  end else begin : g_no_blocks
    logic unused_row;
    assign unused_row = ^scratchpad_row;
    assign block_data_o = '0;
  end

  oclfpga_load_align #(
      .RowBytes(CacheRowBytes)
  ) u_align (
      .clk_i,
      .from_cache_i(try_to_cache && !try_is_product_q),
      .offset_i    (try_is_product_q ? '0 : try_access_q.address[$clog2(CacheRowBytes)-1:0]),
      .size_i      (try_is_product_q ? 2'd2 : try_size),
      .signed_i    (!Classic && !try_access_q.mode[2]),
      .other_i     (try_is_product_q ? product_i : try_to_scratchpad ? scratchpad_data : word_data),
      .cache_i     (cache_data),
      .value_o     (data_value)
  );

  assign loaded_o = '{valid: data_valid_q, rd: data_rd_q, value: data_value};

`ifdef OCLFPGA_ASSERTIONS
  `OCLFPGA_ASSERT(an_access_or_a_product, !(access_valid_i && product_valid_i))
  `OCLFPGA_ASSERT(the_queue_never_overflows, try_joins |-> index_t'(tail_q + 1'b1) != head_q)
  `OCLFPGA_ASSERT(replay_stays_in_the_queue, index_t'(replay_q - head_q) <= index_t'(tail_q - head_q))
  `OCLFPGA_ASSERT(a_replay_is_of_the_oldest, try_is_replay_q |-> !empty && try_access_q == queue[head_q])
  `OCLFPGA_ASSERT(a_sum_has_the_scratchpad_to_itself, writes_sum |-> !writes_scratchpad)
  `OCLFPGA_ASSERT(a_grant_answers_a_request, grant_i |-> request_o.valid)
`endif

endmodule
