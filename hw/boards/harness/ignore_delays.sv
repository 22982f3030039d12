// Synthesis ignores a delay such as `q <= #1 d` in the user's RTL, so simulation does too. This comes before that RTL.
`verilator_config
timing_off -file "*"
`verilog
