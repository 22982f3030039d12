// What the parts of the vector unit pass to each other, to the core and to the load-store unit.
//
// A vector has 32 elements. Element i lives in a 32-bit slot of lane i % Lanes whatever its width, and a mask's bit in
// bit 0 of that slot. The lanes work on one element each in a cycle, which is a beat.
package oclfpga_vector_pkg;
  import oclfpga_soc_pkg::*;

  localparam int Lanes = DeviceLanes == 0 ? 4 : DeviceLanes;  // the types must exist even where nothing uses them
  localparam int Elements = 32;
  localparam int Beats = Elements / Lanes;
  localparam int LaneBits = $clog2(Lanes);
  localparam int BeatBits = $clog2(Beats);
  localparam int QueueDepth = 16;

  typedef logic [4:0] vreg_t;
  typedef logic [5:0] length_t;  // 0 to `Elements`
  typedef logic [LaneBits-1:0] lane_t;
  typedef logic [Lanes-1:0] lanes_t;  // a bit for each lane
  typedef logic [BeatBits-1:0] vector_beat_t;
  typedef logic [Beats-1:0][Lanes-1:0] mask_t;
  typedef logic [Lanes-1:0][31:0] words_t;
  typedef logic [4:0] ticket_t;  // counts instructions of one kind, of which fewer than 32 are ever in flight

  // A row of the lanes' registers.
  typedef struct packed {
    vreg_t        vreg;
    vector_beat_t beat;
  } row_t;

  // Numbered as the log2 of an element's bytes.
  typedef enum logic [1:0] {
    Width8,
    Width16,
    Width32,
    WidthNone  // only whole registers may move
  } width_e;

  // The lanes

  typedef enum logic [1:0] {
    LaneAlu,
    LaneProduct,  // shifts too
    LaneFloat,
    LaneDot       // a, plus the four products of the signed bytes of c and b
  } lane_unit_e;

  typedef enum logic [2:0] {
    LaneLogic,    // `bitwise`
    LaneSign,     // likewise, for the top bit alone
    LaneSum,      // a + b, and 1 more if either is inverted
    LaneCompare,  // in bit 0, whether a stands to b in one of the relations in `detail`
    LanePick,     // a if so, else b
    LaneMerge,    // b where the mask is set, else a
    LaneExtend    // the bits of a that are set in b
  } lane_alu_e;

  // Each choice that is made for all 32 bits has at most four values, so that a bit takes one LUT of four inputs.
  typedef enum logic [1:0] {
    BitwiseA,
    BitwiseNotB,
    BitwiseAnd,
    BitwiseXor
  } bitwise_e;

  typedef enum logic [1:0] {
    FromRegister,
    FromInverse,  // of the register
    FromZero,
    FromMemory
  } source_e;

  localparam logic [3:0] Less = 4'b0001;
  localparam logic [3:0] Equal = 4'b0010;
  localparam logic [3:0] Greater = 4'b0100;
  localparam logic [3:0] Unordered = 4'b1000;

  // A product, of integers or of floats, is c * b + a. A store sends c.
  typedef struct packed {
    lane_unit_e unit;
    lane_alu_e  alu;
    bitwise_e   bitwise;
    logic [3:0] detail;      // for `LaneFloat`, an `fp_op_e`
    logic       is_signed;
    logic       is_float;
    source_e    a_source;
    logic       use_scalar;  // as b
    logic       numbers;     // b is the element's number
    logic       invert_b;
    logic       inverts;     // the bitwise result
    logic       has_c;       // else c is 1.0
    logic       shifts;      // the product's second factor is a power of two
    logic       high;        // the product's upper word
    logic       truncates;   // round towards zero
    logic [1:0] size;        // of a load's or a store's elements
    logic       adds;        // a store adds to what is in memory
  } lane_op_t;

  /* verilator lint_off UNUSEDSIGNAL */
  function automatic logic reads_a(lane_op_t op);
    return op.a_source inside {FromRegister, FromInverse};
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

  // A store or an indexed load first sends its values and addresses to memory. A load then receives its values.
  typedef struct packed {
    lane_op_t    op;
    vreg_t       va;
    vreg_t       vb;
    vreg_t       vc;
    vreg_t       vd;
    logic        reads_mask;
    logic        masked;    // the mask switches elements off
    logic        writes;
    logic        sends;
    logic        receives;
    logic        counts;    // the set bits of the mask in a
    length_t     length;
    logic [31:0] scalar;
  } lane_job_t;

  // What all the lanes do in a cycle, stage by stage.
  typedef struct packed {
    logic        issue_valid;
    row_t        issue_a;
    row_t        issue_b;
    row_t        issue_c;
    logic        read_valid;
    lane_op_t    read_op;
    logic        execute_valid;
    logic        execute_is_short;  // the result goes straight to the write stage
    lane_op_t    execute_op;
    logic        multiply_valid;
    lane_unit_e  multiply_unit;
    logic [1:0]  multiply_size;
    logic        add_valid;
    lane_unit_e  add_unit;
    logic        add_high;
    logic        normalise_valid;
    logic        normalise_is_float;
    logic        round_valid;
    logic        round_is_float;
    row_t        write_row;
  } lane_control_t;

  // Nothing reads a stage that was not valid. A simulator saves time by skipping it, but an FPGA would spend wires on
  // the enables.
  function automatic logic works(logic valid);
`ifdef SYNTHESIS
    return 1'b1;
`else
    return valid;
`endif
  endfunction

  // Memory

  // Two rings of 16 beats lie between the lanes and memory, one for each direction. A vector takes a whole slot.
  localparam int RingBeats = 16;
  localparam int RingSlots = RingBeats / Beats;
  typedef logic [$clog2(RingBeats)-1:0] ring_index_t;
  typedef logic [$clog2(RingSlots)-1:0] slot_index_t;
  typedef logic [$clog2(RingBeats)-BeatBits:0] ring_slot_t;  // with one more bit, to tell full from empty

  typedef struct packed {
    ring_slot_t   slot;
    vector_beat_t beat;
  } ring_place_t;

  // What the walker must know of a beat that the lanes send, besides its addresses.
  typedef struct packed {
    logic       store;
    logic       adds;
    logic [1:0] size;
    lanes_t     active;
  } sending_t;

  function automatic ring_place_t next_slot(ring_slot_t slot);
    return '{slot: slot + 1'b1, beat: '0};
  endfunction

  function automatic logic ring_is_full(ring_slot_t to_write, ring_slot_t to_read);
    return (to_write ^ to_read) == ring_slot_t'(RingSlots);
  endfunction

  // Memory moves one aligned block in a cycle.
  localparam int BlockBytes = 16;
  localparam int BlockOffsetBits = $clog2(BlockBytes);
  typedef logic [BlockOffsetBits-1:0] block_offset_t;
  typedef logic [BlockBytes-1:0] block_mask_t;
  typedef logic [8*BlockBytes-1:0] block_data_t;

  // The address bits that tell an element's bytes apart.
  function automatic block_offset_t within_element(logic [1:0] size);
    return block_offset_t'({size[1], size != 0});
  endfunction

  typedef struct packed {
    logic        store;
    logic        adds;
    logic        indexed;
    logic        masked;
    logic        dense;        // the stride is so short that a block may hold several elements
    logic [1:0]  size;
    length_t     length;
    ticket_t     mask_writes;  // how many earlier instructions write the mask
    logic [4:0]  stream;       // tells the instruction from others, for the prefetcher
    logic [31:0] stride;
    logic [31:0] base;
  } memory_job_t;

  // The elements of one instruction that one access to a block serves, at most one for each lane.
  typedef struct packed {
    logic                      store;
    logic                      adds;        // then it has one active element at most
    logic [1:0]                size;
    logic [31:0]               address;     // of the first element, active or not
    lanes_t                    active;
    block_offset_t [Lanes-1:0] offsets;
    ring_index_t               place;       // of the first element
    lane_t                     first_lane;  // the lanes below it are one place further
    ring_place_t               next_place;  // all before this is complete once the piece is
    logic                      last;
    logic                      frees_slot;  // of the ring from the lanes
    logic                      trains;      // the prefetcher
    logic [4:0]                stream;
  } piece_t;

  // The vector unit's word to the load-store unit: an offer, and the try of the offer that was taken a cycle ago.
  typedef struct packed {
    logic        offer_valid;
    logic        offer_store;
    logic        offer_adds;
    logic [31:0] offer_address;
    logic        try_valid;
    logic        try_in_order;  // else the access only gets its line ready
    logic        try_store;
    logic        try_adds;
    logic [31:0] try_address;
    logic        try_trains;
    logic [4:0]  try_stream;
    block_mask_t try_bytes;
  } block_request_t;

  typedef struct packed {
    logic taken;
    logic done;
    logic moved;  // an access that was not done may be tried again
  } block_reply_t;

  // The core

  // The memories that an access may reach. The registers and the uncached window count as both.
  typedef struct packed {
    logic external;
    logic scratchpad;
  } reach_t;

  // An access within 32 MiB of its base reaches no other memory than this, though it may fault.
  function automatic reach_t reach_of(logic [31:28] base);
    return '{external: base != ScratchpadBase[31:28], scratchpad: base[31:30] != MemoryBase[31:30]};
  endfunction

  // The instruction in the core's execute stage.
  typedef struct packed {
    logic [31:0] instruction;
    logic [31:0] a;
    logic [31:0] b;
    logic [31:0] pc;
  } dispatch_t;

  typedef struct packed {
    logic    ready;     // for an instruction in the next cycle
    logic    counting;  // `answer` is not yet that of the last vcpop.m
    reach_t  loading;   // of the accesses that are not done
    reach_t  storing;
  } vector_status_t;

endpackage
