// `crc_after` for four bytes at once. The CRC is linear, so each of its bits is the parity of some of the input's.
module oclfpga_word_crc
  import oclfpga_board_pkg::crc_after;
(
    input  logic [31:0] crc_i,
    input  logic [31:0] word_i,
    output logic [31:0] crc_o
);

  function automatic logic [31:0] inputs_of(logic [4:0] position);
    logic [31:0] inputs;
    for (int each = 0; each < 32; each++) begin
      logic [31:0] crc = 32'd1 << each;
      for (int step = 0; step < 4; step++) crc = crc_after(crc, '0);
      inputs[each] = crc[position];
    end
    return inputs;
  endfunction

  for (genvar position = 0; position < 32; position++) begin : g_bit
    localparam logic [31:0] Inputs = inputs_of(position);
    assign crc_o[position] = ^((crc_i ^ word_i) & Inputs);
  end

endmodule
