// Adds to a word of the scratchpad, and can start in every cycle. It is given the word as it was read, and has the sum
// to write back in the next cycle.
module oclfpga_scratchpad_adder #(
    parameter int IndexBits = 10
) (
    input logic clk_i,

    input logic                 valid_i,
    input logic [IndexBits-1:0] index_i,
    input logic [31:0]          word_i,
    input logic [31:0]          addend_i,

    output logic                 valid_o,
    output logic [IndexBits-1:0] index_o,
    output logic [31:0]          sum_o
);

  logic [31:0] word_q;
  logic [31:0] addend_q;

  assign sum_o = word_q + addend_q;

  always_ff @(posedge clk_i) begin
    valid_o <= valid_i;
    if (oclfpga_vector_pkg::works(valid_i)) begin
      index_o <= index_i;
      word_q <= valid_o && index_o == index_i ? sum_o : word_i;  // the last sum came too late for this read
      addend_q <= addend_i;
    end
  end

endmodule
