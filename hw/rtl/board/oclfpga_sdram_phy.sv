// Runs the chip's pins at twice the SoC's clock. The two clocks' rising edges coincide.
//
// In edges of the fast clock, from the one that loads a slot: its command leaves the pads at 1, the chip takes it
// just before 2, and a read's first word is at the input registers after 5. The beat is in `beat_o` after 10 from a
// 16-bit chip, and after 8 from a 32-bit one.
module oclfpga_sdram_phy
  import oclfpga_board_pkg::*;
  import oclfpga_bus_pkg::bus_data_t;
(
    input  logic        clk_i,
    input  logic        fast_clk_i,
    input  logic        ready_i,
    input  sdram_slot_t slot_i,
    output bus_data_t   beat_o,
    output sdram_pads_t pads_o,
    input  sdram_word_t dq_i
);

  logic toggle_q;
  logic toggle_seen_q;
  logic changed_q;
  logic first_half_q;

  always_ff @(posedge clk_i) toggle_q <= !toggle_q;
  always_ff @(posedge fast_clk_i) begin
    toggle_seen_q <= toggle_q;
    changed_q <= toggle_q != toggle_seen_q;
    first_half_q <= changed_q;
  end

  /* verilator lint_off UNUSEDSIGNAL */
  sdram_pads_t pads;
  /* verilator lint_on UNUSEDSIGNAL */
  sdram_order_t order;
  sdram_word_t dq;
  sdram_word_t [BeatWords-1:0] words_q;
  logic [ChipBytes-1:0] bytes;

  always_comb begin
    order = slot_i.first;
    if (!first_half_q) order.command = SdramNop;
    if (!first_half_q && BeatCycles == 1) order = slot_i.second;
    bytes = first_half_q ? slot_i.bytes[0+:ChipBytes] : slot_i.bytes[ChipBytes+:ChipBytes];

    {pads.ras_n, pads.cas_n, pads.we_n} = order.command;
    pads.ba = order.bank;
    pads.a = order.address;
    pads.dqm = slot_i.drive ? ~bytes : {ChipBytes{!ready_i}};
    pads.dq = first_half_q ? slot_i.data[0+:ChipBits] : slot_i.data[ChipBits+:ChipBits];
    pads.dq_float = {ChipBits{!slot_i.drive}};
  end

  // A register can sit only in the cell of a pin, so masks that the board has tied low get none.
  localparam int PinCount = $bits(pads) - ChipBytes + MaskPins;
  logic [PinCount-1:0] pins;

  assign pads_o = $bits(pads)'(pins);

  oclfpga_pad_register #(
      .Width  (PinCount),
      .Initial('1)
  ) u_outputs (
      .clk_i(fast_clk_i),
      .d_i  (PinCount'(pads)),
      .q_o  (pins)
  );

  oclfpga_pad_register #(
      .Width  (ChipBits),
      .Initial('0)
  ) u_inputs (
      .clk_i(fast_clk_i),
      .d_i  (dq_i),
      .q_o  (dq)
  );

  always_ff @(posedge fast_clk_i) words_q <= {dq, words_q[BeatWords-1:1]};
  always_ff @(posedge clk_i) beat_o <= words_q;

endmodule
