// What a PC sees on the LiteX bus: a Wishbone slave with the map of hw/litex/window.py. It does one access at a time.
// A write is acknowledged before it is done, since a UART bridge loses bytes while it waits.
module oclfpga_litex_window
  import oclfpga_litex_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input  logic                bus_request_i,
    input  logic                bus_write_i,
    input  logic [TurnBits+1:0] bus_address_i,  // of a word
    input  logic [         3:0] bus_bytes_i,
    input  logic [        31:0] bus_data_i,
    output logic                bus_acknowledge_o,
    output logic [        31:0] bus_data_o,

    // An access to memory or to the control port
    output logic [29:2] address_o,
    output logic        write_o,
    output logic [31:0] data_o,
    output logic [ 3:0] bytes_o,
    output logic        memory_valid_o,
    input  logic        memory_ready_i,
    input  logic        memory_data_valid_i,
    input  logic [31:0] memory_data_i,
    output logic        control_valid_o,
    input  logic        control_ready_i,
    input  logic        control_data_valid_i,
    input  logic [31:0] control_data_i
);

  logic [1:0] quarter;
  logic [TurnBits-1:0] word;
  logic [31:TurnBits] owner_q;
  logic [TurnBits-1:0] turn_q;
  logic [29:2] pointer_q;
  logic awaits_data_q;
  logic starts;

  assign {quarter, word} = bus_address_i;
  assign starts = bus_request_i && !bus_acknowledge_o && !memory_valid_o && !control_valid_o && !awaits_data_q;

  always_ff @(posedge clk_i) begin
    bus_acknowledge_o <= 1'b0;
    if (memory_ready_i) memory_valid_o <= 1'b0;
    if (control_ready_i) control_valid_o <= 1'b0;
    if (memory_data_valid_i || control_data_valid_i) begin
      bus_data_o <= memory_data_valid_i ? memory_data_i : control_data_i;
      bus_acknowledge_o <= 1'b1;
      awaits_data_q <= 1'b0;
    end

    if (starts) begin
      write_o <= bus_write_i;
      data_o  <= bus_data_i;
    end

    if (starts && bus_write_i) begin
      bus_acknowledge_o <= 1'b1;
      if (word == turn_q && &bus_bytes_i) begin
        turn_q <= turn_q + 1'b1;
        address_o <= pointer_q;
        unique case (quarter)
          WriteStatus: {owner_q, turn_q} <= bus_data_i;
          WriteSeek: {pointer_q, bytes_o} <= bus_data_i;
          WriteStore: {memory_valid_o, pointer_q} <= {1'b1, pointer_q + 28'd1};
          WriteRegister: control_valid_o <= 1'b1;
        endcase
      end
    end

    if (starts && !bus_write_i) begin
      unique case (quarter)
        ReadHeader: begin
          bus_acknowledge_o <= 1'b1;
          unique case (word[1:0])
            HeaderMagic: bus_data_o <= Magic;
            HeaderVersion: bus_data_o <= Version;
            HeaderStatus: bus_data_o <= {owner_q, turn_q};
            default: bus_data_o <= '0;
          endcase
        end
        ReadDescription: begin
          bus_acknowledge_o <= 1'b1;
          bus_data_o <= 32'(word) < DescriptionWords ? Description[32'(word)] : '0;
        end
        ReadRegister: {control_valid_o, awaits_data_q, address_o} <= {2'b11, 28'(word)};
        ReadMemory: {memory_valid_o, awaits_data_q, address_o} <= {2'b11, pointer_q + 28'(word)};
      endcase
    end

    if (rst_i) begin
      bus_acknowledge_o <= 1'b0;
      memory_valid_o <= 1'b0;
      control_valid_o <= 1'b0;
      awaits_data_q <= 1'b0;
      owner_q <= '0;
      turn_q <= '0;
      pointer_q <= '0;
      bytes_o <= '0;
    end
  end

endmodule
