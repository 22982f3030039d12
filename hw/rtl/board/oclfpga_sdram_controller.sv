// Runs bursts on an SDR SDRAM, in order. A 64-bit beat is one column command, and takes two cycles on a 16-bit chip and
// one on a 32-bit chip. The time between two column commands opens the next burst's row. Rows stay open until another
// one or a refresh needs the bank.
//
// Where the board has no pins for the byte masks, a beat that is written in part is first read, and then patched.
module oclfpga_sdram_controller
  import oclfpga_board_pkg::*;
  import oclfpga_bus_pkg::BeatOffsetBits;
  import oclfpga_bus_pkg::beat_index_t;
  import oclfpga_bus_pkg::bus_data_t;
  import oclfpga_bus_pkg::bus_mask_t;
(
    input  logic clk_i,
    input  logic rst_i,
    output logic ready_o,  // the chip is set up

    // A burst stays within a row.
    input  logic                                valid_i,
    input  logic                                write_i,
    input  requester_e                          id_i,
    input  logic [AddressBits-1:BeatOffsetBits] address_i,
    input  beat_index_t                         length_i,   // beats, less one
    output logic                                take_o,

    output logic       write_ready_o,
    output requester_e write_id_o,
    output logic       write_last_o,
    input  logic       write_valid_i,
    input  bus_mask_t  write_bytes_i,
    input  bus_data_t  write_data_i,

    output logic       read_valid_o,  // the beat is at the PHY
    output requester_e read_id_o,
    output logic       read_last_o,
    /* verilator lint_off UNUSEDSIGNAL */
    input  bus_data_t  read_data_i,
    /* verilator lint_on UNUSEDSIGNAL */

    output sdram_slot_t slot_o
);

  localparam int BeatColumnBits = $clog2(BeatWords);
  localparam logic [RowBits-1:0] Mode = RowBits'({3'd3, 1'b0, 3'(BeatColumnBits)});  // CAS latency 3, sequential, a beat
  localparam int AllBanks = 1 << 10;
  localparam int PowerUpRefreshes = 8;
  // In cycles, from one column command to the next: the bus rests between the chip's data and ours.
  localparam int ReadToWriteCycles = BeatCycles + 2;
  localparam int ReadLatency = BeatCycles + 3;
  localparam int ModeCycles = 2;

  typedef logic [$clog2(LongestWait + 1)-1:0] wait_t;

  function automatic wait_t less_one(wait_t cycles);
    return cycles - wait_t'(cycles != 0);
  endfunction

  // The next burst. Equally aligned buffers would share a bank, so the row is folded into it.

  logic waiting_q;
  logic next_write_q;
  requester_e next_id_q;
  logic starts;
  logic [RowBits-1:0] row;
  logic [RowBits-1:0] next_row_q;
  logic [1:0] bank;
  logic [1:0] next_bank_q;
  logic [ColumnBits-1:BeatColumnBits] next_column_q;
  beat_index_t next_length_q;

  always_comb begin
    row = address_i[AddressBits-1-:RowBits];
    bank = address_i[RowOffsetBits+:2];
    for (int shift = 0; shift < RowBits; shift += 2) bank ^= 2'(row >> shift);
  end

  assign take_o = valid_i && !waiting_q;

  always_ff @(posedge clk_i) begin
    if (!waiting_q) begin
      next_write_q <= write_i;
      next_id_q <= id_i;
      next_row_q <= row;
      next_bank_q <= bank;
      next_column_q <= address_i[RowOffsetBits-1:BeatOffsetBits];
      next_length_q <= length_i;
    end
    waiting_q <= !rst_i && (waiting_q ? !starts : valid_i);
  end

  // The burst on the data bus

  logic bursting_q;
  logic writing_q;
  requester_e id_q;
  logic may_move;
  logic moves;
  logic ends;
  logic takes;  // a beat to write
  logic skips;  // it has no bytes, and no masks can say so
  logic fetches;  // it has only some, so the others are read
  logic fetching_q;
  logic patches;  // they have come
  logic reads;
  logic writes;
  logic [1:0] bank_q;
  logic [ColumnBits-1:BeatColumnBits] column_q;
  beat_index_t beats_left_q;
  wait_t read_wait_q;
  wait_t write_wait_q;

  assign may_move = bursting_q && (writing_q ? write_wait_q : read_wait_q) == 0 && !(MaskPins == 0 && fetching_q);
  assign takes = write_ready_o && write_valid_i;
  assign skips = MaskPins == 0 && takes && write_bytes_i == '0;
  assign fetches = MaskPins == 0 && takes && write_bytes_i != '0 && write_bytes_i != '1;
  assign moves = (may_move && !writing_q) || (takes && !fetches) || patches;
  assign reads = (may_move && !writing_q) || fetches;
  assign writes = moves && writing_q && !skips;
  assign ends = moves && beats_left_q == 0;
  assign write_ready_o = may_move && writing_q;
  assign write_id_o = id_q;
  assign write_last_o = beats_left_q == 0;

  // Rows and refresh

  logic [3:0] open_q;
  logic [3:0] may_close;
  logic [3:0][RowBits-1:0] row_q;
  wait_t [3:0] close_wait_q;
  wait_t row_wait_q;
  logic [$clog2(PowerUpCycles + RefreshCycles)-1:0] timer_q;
  logic [3:0] refreshes_owed_q;
  logic powered_q;
  logic upkeep;
  logic hit;
  sdram_command_e row_command;
  sdram_order_t row_order;
  sdram_order_t column_order;
  logic refreshed_q;

  assign upkeep = !ready_o || refreshes_owed_q != 0;
  assign hit = open_q[next_bank_q] && row_q[next_bank_q] == next_row_q;
  // The burst's first column command comes a cycle later.
  assign starts = waiting_q && !upkeep && hit && row_wait_q <= wait_t'(ActivateCycles - RcdCycles + 1)
      && (!bursting_q || ends);

  always_comb begin
    for (int each = 0; each < 4; each++) may_close[each] = close_wait_q[each] == 0;
    if (bursting_q) may_close[bank_q] = 1'b0;
    row_command = SdramNop;
    if (powered_q && (BeatCycles == 1 || !may_move) && row_wait_q == 0) begin
      if (upkeep) begin
        if (open_q != 0) row_command = &may_close ? SdramPrecharge : SdramNop;
        else row_command = refreshes_owed_q != 0 ? SdramRefresh : SdramSetMode;
      end else if (waiting_q && !hit) begin
        if (open_q[next_bank_q]) row_command = may_close[next_bank_q] ? SdramPrecharge : SdramNop;
        else row_command = SdramActivate;
      end
    end

    row_order = '{row_command, next_bank_q, next_row_q};
    if (row_command == SdramPrecharge) row_order.address = RowBits'(upkeep ? AllBanks : 0);
    if (row_command == SdramSetMode) row_order = '{SdramSetMode, '0, Mode};
    column_order.command = writes ? SdramWrite : reads ? SdramRead : SdramNop;
    column_order.bank = bank_q;
    column_order.address = RowBits'({column_q, BeatColumnBits'(0)});
  end

  always_ff @(posedge clk_i) begin
    row_wait_q <= less_one(row_wait_q);
    read_wait_q <= less_one(read_wait_q);
    write_wait_q <= less_one(write_wait_q);
    for (int each = 0; each < 4; each++) close_wait_q[each] <= less_one(close_wait_q[each]);
    slot_o.first <= BeatCycles == 1 || moves ? column_order : row_order;
    slot_o.second <= row_order;

    unique case (row_command)
      SdramActivate: begin
        open_q[next_bank_q] <= 1'b1;
        row_q[next_bank_q] <= next_row_q;
        row_wait_q <= wait_t'(ActivateCycles - 1);
        close_wait_q[next_bank_q] <= wait_t'(OpenCycles - 1);
      end
      SdramPrecharge: begin
        if (upkeep) open_q <= '0;
        else open_q[next_bank_q] <= 1'b0;
        row_wait_q <= wait_t'(PrechargeCycles - 1);
      end
      SdramRefresh: row_wait_q <= wait_t'(RfcCycles - 1);
      SdramSetMode: begin
        ready_o <= 1'b1;
        row_wait_q <= wait_t'(ModeCycles - 1);
      end
      default: ;
    endcase

    timer_q <= timer_q == 0 ? $bits(timer_q)'(RefreshCycles - 1) : timer_q - 1'b1;
    refreshed_q <= row_command == SdramRefresh;
    refreshes_owed_q <= refreshes_owed_q + 4'(timer_q == 0) - 4'(refreshed_q);
    if (timer_q == 0) powered_q <= 1'b1;

    if (moves) begin
      automatic wait_t recovery = wait_t'((writing_q ? WriteToCloseCycles : BeatCycles) - 1);
      read_wait_q <= wait_t'(BeatCycles - 1);
      write_wait_q <= wait_t'((writing_q ? BeatCycles : ReadToWriteCycles) - 1);
      if (close_wait_q[bank_q] <= recovery) close_wait_q[bank_q] <= recovery;
      bursting_q <= !ends;
      column_q <= column_q + 1'b1;
      beats_left_q <= beats_left_q - 1'b1;
    end
    if (starts) begin
      bursting_q <= 1'b1;
      writing_q <= next_write_q;
      id_q <= next_id_q;
      bank_q <= next_bank_q;
      column_q <= next_column_q;
      beats_left_q <= next_length_q;
    end

    if (rst_i) begin
      ready_o <= '0;
      powered_q <= '0;
      bursting_q <= '0;
      row_wait_q <= '0;
      read_wait_q <= '0;
      write_wait_q <= '0;
      close_wait_q <= '0;
      open_q <= '1;  // any bank may be open at first
      refreshed_q <= '0;
      slot_o.first.command <= SdramNop;
      slot_o.second.command <= SdramNop;
      timer_q <= $bits(timer_q)'(PowerUpCycles);
      refreshes_owed_q <= 4'(PowerUpRefreshes - 1);
    end
  end

  // Data

  typedef struct packed {
    logic       valid;
    logic       is_patch;
    requester_e id;
    logic       last;
  } read_t;

  read_t [ReadLatency:0] reads_q;

  assign read_valid_o = reads_q[ReadLatency].valid;
  assign read_id_o = reads_q[ReadLatency].id;
  assign read_last_o = reads_q[ReadLatency].last;
  assign patches = MaskPins == 0 && reads_q[ReadLatency].is_patch;

  always_ff @(posedge clk_i) begin
    reads_q <= rst_i ? '0 : {reads_q[ReadLatency-1:0], moves && !writing_q, fetches, id_q, ends};
    fetching_q <= !rst_i && (fetching_q ? !patches : fetches);
  end

  if (BeatCycles == 1) begin : g_whole_beats
    always_ff @(posedge clk_i) begin
      slot_o.drive <= !rst_i && writes;
      if (!fetching_q) slot_o.bytes <= write_bytes_i;
      for (int each = 0; each < 8; each++) begin
        if (!fetching_q) slot_o.data[8*each+:8] <= write_data_i[8*each+:8];
        else if (!slot_o.bytes[each]) slot_o.data[8*each+:8] <= read_data_i[8*each+:8];
      end
    end
  end else begin : g_half_beats
    struct packed {
      logic        drive;
      logic [ 3:0] bytes;
      logic [31:0] data;
    } half, second_half_q;

    assign half = second_half_q.drive ? second_half_q : {writes, write_bytes_i[3:0], write_data_i[31:0]};

    always_ff @(posedge clk_i) begin
      second_half_q <= {!rst_i && writes, write_bytes_i[7:4], write_data_i[63:32]};
      slot_o.drive <= !rst_i && half.drive;
      slot_o.bytes <= half.bytes;
      slot_o.data <= half.data;
    end
  end

`ifdef OCLFPGA_ASSERTIONS
  `OCLFPGA_ASSERT(data_moves_in_an_open_row, moves || fetches |-> open_q[bank_q])
  `OCLFPGA_ASSERT(one_command_a_slot, BeatCycles > 1 && moves |-> row_command == SdramNop)
  `OCLFPGA_ASSERT(a_refresh_finds_every_row_closed, row_command == SdramRefresh |-> open_q == 0 && !bursting_q)
`endif

endmodule
