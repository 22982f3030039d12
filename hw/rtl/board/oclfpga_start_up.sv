// The requests that load and start a program after each reset, if the bitstream has one, as a bridge's queue holds them.
/* verilator lint_off UNUSEDSIGNAL */
module oclfpga_start_up
  import oclfpga_board_pkg::*;
(
    input  logic                   clk_i,
    input  logic                   rst_i,
    output logic                   starting_o,
    output logic                   valid_o,
    output logic [StartUpBits-1:0] entry_o,
    input  logic                   take_i,
    input  logic                   idle_i       // the bridge has run all that it has taken
);

  if (StartUpEntries > 0) begin : g_program
    (* ram_style = "block" *) logic [StartUpBits-1:0] entries[StartUpEntries] = StartUp;
    logic [$clog2(StartUpEntries+1)-1:0] next_q;
    logic [$clog2(StartUpEntries+1)-1:0] next_d;

    assign next_d = take_i && starting_o ? next_q + 1'b1 : next_q;

    always_ff @(posedge clk_i) begin
      entry_o <= entries[next_d[$clog2(StartUpEntries)-1:0]];
      valid_o <= int'(next_d) != StartUpEntries;
      next_q <= next_d;
      if (int'(next_q) == StartUpEntries && idle_i) starting_o <= 1'b0;
      if (rst_i) begin
        next_q <= '0;
        valid_o <= 1'b0;
        starting_o <= 1'b1;
      end
    end
  end else begin : g_no_program
    assign {starting_o, valid_o, entry_o} = '0;
  end

endmodule
/* verilator lint_on UNUSEDSIGNAL */
