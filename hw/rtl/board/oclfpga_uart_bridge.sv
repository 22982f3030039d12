// Lets a PC read and write memory and the control registers over a UART.
// After a reset it first runs the requests of a program that starts at power-up, if there is one, and answers none.
module oclfpga_uart_bridge
  import oclfpga_board_pkg::*;
(
    input  logic clk_i,
    input  logic rst_i,
    input  logic line_i,
    output logic line_o,

    output word_access_t access_o,
    output logic         to_memory_o,
    output logic         to_register_o,
    input  logic         done_i,
    input  logic [31:0]  data_i
);

  logic received;
  logic sends;
  logic line_ready;
  logic take;
  logic reply_taken;
  logic starting;
  logic [7:0] received_data;
  logic [7:0] sent_data;
  frame_byte_t queued;
  frame_byte_t stored;
  frame_byte_t reply;
  logic idle;

  oclfpga_uart_receiver u_receiver (
      .clk_i,
      .rst_i,
      .line_i,
      .valid_o(received),
      .data_o (received_data)
  );

  oclfpga_frame_receiver u_requests (
      .clk_i,
      .rst_i,
      .valid_i(received),
      .data_i (received_data),
      .byte_o (queued),
      .take_i (take && !starting)
  );

  oclfpga_start_up u_start_up (
      .clk_i,
      .rst_i,
      .starting_o(starting),
      .valid_o   (stored.valid),
      .entry_o   ({stored.last, stored.data}),
      .take_i    (take),
      .idle_i    (idle)
  );

  oclfpga_request_runner u_runner (
      .clk_i,
      .rst_i,
      .request_i    (starting ? stored : queued),
      .take_o       (take),
      .reply_o      (reply),
      .reply_taken_i(reply_taken || starting),
      .idle_o       (idle),
      .access_o,
      .to_memory_o,
      .to_register_o,
      .done_i,
      .data_i
  );

  oclfpga_frame_transmitter u_replies (
      .clk_i,
      .rst_i,
      .byte_i ({reply.valid && !starting, reply.last, reply.data}),
      .take_o (reply_taken),
      .valid_o(sends),
      .data_o (sent_data),
      .ready_i(line_ready)
  );

  oclfpga_uart_transmitter u_transmitter (
      .clk_i,
      .rst_i,
      .valid_i(sends),
      .data_i (sent_data),
      .ready_o(line_ready),
      .line_o
  );

endmodule
