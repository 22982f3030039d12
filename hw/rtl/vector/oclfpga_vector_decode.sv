// The subset of RISC-V's vector extension that the compiler emits, but for vsetvli and vsetivli.
module oclfpga_vector_decode
  import oclfpga_arith_pkg::*;
  import oclfpga_fp_pkg::*;
  import oclfpga_vector_pkg::*;
(
    input  logic        valid_i,        // the outputs mean nothing while low, which spares a simulator the work
    input  logic [31:0] instruction_i,
    input  logic [31:0] scalar_i,
    input  logic [31:0] stride_i,
    input  width_e      width_i,
    input  length_t     length_i,
    output logic        legal_o,
    output lane_job_t   job_o,
    output logic        indexed_o,      // these two describe a load or a store
    output logic [31:0] stride_o
);

  // verilator lint_off MULTIDRIVEN
  // The functions below fill in the outputs, and only the one block at the end calls them.

  // The forms of an arithmetic instruction, as a bit for each value of funct3.
  localparam logic [7:0] IntVector = 8'h01;
  localparam logic [7:0] FloatVector = 8'h02;
  localparam logic [7:0] OtherVector = 8'h04;
  localparam logic [7:0] IntImmediate = 8'h08;
  localparam logic [7:0] IntScalar = 8'h10;
  localparam logic [7:0] FloatScalar = 8'h20;
  localparam logic [7:0] OtherScalar = 8'h40;
  localparam logic [7:0] IntForms = IntVector | IntScalar | IntImmediate;
  localparam logic [7:0] FloatForms = FloatVector | FloatScalar;
  localparam logic [7:0] OtherForms = OtherVector | OtherScalar;

  typedef enum logic [1:0] {
    NeedsWords,
    NeedsNarrow,
    NeedsAnyWidth,
    NeedsNothing  // a whole register moves
  } needs_e;

  logic [5:0] funct6;
  logic [2:0] funct3;
  logic unmasked;
  vreg_t vs1;
  vreg_t vs2;
  vreg_t vd;

  assign {funct6, unmasked, vs2, vs1, funct3, vd} = instruction_i[31:7];

  logic [7:0] forms;  // in which the instruction exists
  needs_e needs;

  function automatic void use_and(logic invert_a, logic invert_b, logic invert_result);
    job_o.op.bitwise = BitwiseAnd;
    job_o.op.a_source = invert_a ? FromInverse : FromRegister;
    job_o.op.invert_b = invert_b;
    job_o.op.inverts = invert_result;
  endfunction

  function automatic void use_b_alone();
    job_o.op.bitwise = BitwiseXor;
    job_o.op.a_source = FromZero;
  endfunction

  function automatic void use_order(lane_alu_e alu, logic [3:0] relations);
    job_o.op.alu = alu;
    job_o.op.detail = relations;
    job_o.op.invert_b = 1'b1;
  endfunction

  function automatic void use_float(fp_op_e op);
    job_o.op.unit = LaneFloat;
    job_o.op.detail = op;
  endfunction

  // vs2 is a factor, and nothing is added.
  function automatic void use_factor();
    job_o.op.has_c = 1'b1;
    job_o.op.a_source = FromZero;
    job_o.vc = vs2;
  endfunction

  // The destination is either the addend, or a factor with vs2 as the addend.
  function automatic void use_addend(logic accumulates);
    job_o.op.has_c = 1'b1;
    job_o.va = accumulates ? vd : vs2;
    job_o.vc = accumulates ? vs2 : vd;
  endfunction

  // With no mask a merge is a move, which has no first operand.
  function automatic void use_merge();
    if (unmasked) use_b_alone();
    else use_order(LaneMerge, '0);
    job_o.masked = 1'b0;
    legal_o = !unmasked || vs2 == 0;
  endfunction

  function automatic void decode_integer();
    forms = IntForms;
    job_o.op.is_signed = funct6[0];
    unique casez (funct6)
      6'b000000: job_o.op.alu = LaneSum;  // vadd
      6'b00001?: begin  // vsub, vrsub
        job_o.op.alu = LaneSum;
        if (funct6[0]) job_o.op.a_source = FromInverse;
        else job_o.op.invert_b = 1'b1;
        forms = IntScalar | (funct6[0] ? IntImmediate : IntVector);
      end
      6'b0001??: begin  // vminu, vmin, vmaxu, vmax
        use_order(LanePick, funct6[1] ? Greater : Less);
        forms = IntVector | IntScalar;
      end
      6'b001001: job_o.op.bitwise = BitwiseAnd;
      6'b001010: use_and(1'b1, 1'b1, 1'b1);  // vor
      6'b001011: job_o.op.bitwise = BitwiseXor;
      6'b010111: use_merge();
      6'b01100?: use_order(LaneCompare, funct6[0] ? ~Equal : Equal);
      6'b01101?: begin
        use_order(LaneCompare, Less);
        forms = IntVector | IntScalar;
      end
      6'b01110?: use_order(LaneCompare, Less | Equal);
      6'b01111?: begin
        use_order(LaneCompare, Greater);
        forms = IntScalar | IntImmediate;
      end
      6'b100101, 6'b10100?: begin  // vsll, vsrl, vsra
        job_o.op.unit = LaneProduct;
        use_factor();
        job_o.op.shifts = 1'b1;
        job_o.op.high = funct6[3];
      end
      6'b100111, 6'b101100: begin  // vmv1r.v, and vnsrl.wi by nothing
        forms = IntImmediate;
        needs = funct6[3] ? NeedsNarrow : NeedsNothing;
        legal_o = vs1 == 0 && (funct6[3] || unmasked);
      end
      default: forms = '0;
    endcase
  endfunction

  function automatic void decode_mask_logic();
    unique case (funct6[2:0])
      3'd0: use_and(1'b0, 1'b1, 1'b0);  // vmandn
      3'd1: use_and(1'b0, 1'b0, 1'b0);  // vmand
      3'd2: use_and(1'b1, 1'b1, 1'b1);  // vmor
      3'd4: use_and(1'b1, 1'b0, 1'b1);  // vmorn
      3'd5: use_and(1'b0, 1'b0, 1'b1);  // vmnand
      3'd6: use_and(1'b1, 1'b1, 1'b0);  // vmnor
      3'd3, 3'd7: begin  // vmxor, vmxnor
        job_o.op.bitwise = BitwiseXor;
        job_o.op.inverts = funct6[2];
      end
    endcase
  endfunction

  function automatic void decode_other();
    forms = OtherVector;
    unique casez (funct6)
      6'b010000: begin  // vcpop.m
        job_o.op.use_scalar = 1'b1;
        job_o.writes = 1'b0;
        job_o.counts = 1'b1;
        needs = NeedsAnyWidth;
        legal_o = vs1 == 5'b10000;
      end
      6'b010010: begin  // vzext and vsext, by 4 and by 2
        job_o.op.alu = LaneExtend;
        job_o.op.bitwise = BitwiseAnd;
        job_o.op.is_signed = vs1[0];
        job_o.op.use_scalar = 1'b1;
        job_o.scalar = vs1[1] ? 32'hffff : 32'hff;
        legal_o = vs1[4:2] == 3'b001;
      end
      6'b010100: begin  // vid.v
        use_b_alone();
        job_o.op.use_scalar = 1'b1;
        job_o.op.numbers = 1'b1;
        job_o.scalar = '0;
        legal_o = vs1 == 5'b10001 && vs2 == 0;
      end
      6'b011???: begin
        decode_mask_logic();
        needs = NeedsAnyWidth;
        legal_o = unmasked;
      end
      6'b100100, 6'b100101, 6'b100111: begin  // vmulhu, vmul, vmulh
        job_o.op.unit = LaneProduct;
        use_factor();
        job_o.op.is_signed = funct6[0];
        job_o.op.high = funct6[1:0] != 2'b01;
        forms = OtherForms;
      end
      6'b101100: begin  // vqdot, from the draft Zvqdotq
        job_o.op.unit = LaneDot;
        job_o.op.is_signed = 1'b1;
        use_addend(1'b1);
        forms = OtherForms;
      end
      6'b101?01: begin  // vmadd, vmacc
        job_o.op.unit = LaneProduct;
        use_addend(funct6[2]);
        forms = OtherForms;
      end
      default: forms = '0;
    endcase
  endfunction

  function automatic void decode_float();
    forms = FloatForms;
    job_o.op.is_float = 1'b1;
    unique casez (funct6)
      6'b000000: use_float(FpAdd);
      6'b000010: use_float(FpSub);
      6'b0001?0: use_order(LanePick, funct6[1] ? Greater : Less);
      6'b001000, 6'b001001, 6'b001010: begin
        job_o.op.alu = LaneSign;
        job_o.op.bitwise = funct6[1] ? BitwiseXor : BitwiseNotB;
        job_o.op.invert_b = funct6[1:0] == 0;
      end
      6'b010010: begin  // vfcvt
        if (vs1[2:1] == 2'b01) begin
          use_float(vs1[0] ? FpFromInt : FpFromUint);
          use_factor();
          job_o.op.is_signed = vs1[0];
        end else use_float(vs1[0] ? FpToInt : FpToUint);
        job_o.scalar = One;
        job_o.op.truncates = vs1[2];
        job_o.op.use_scalar = 1'b1;
        forms = FloatVector;
        legal_o = vs1 inside {5'd1, 5'd2, 5'd3, 5'd6, 5'd7};
      end
      6'b010111: begin
        use_merge();
        forms = FloatScalar;
      end
      6'b011?00: use_order(LaneCompare, funct6[2] ? ~Equal : Equal);
      6'b0110?1: use_order(LaneCompare, funct6[1] ? Less : Less | Equal);
      6'b0111?1: begin
        use_order(LaneCompare, funct6[1] ? Greater | Equal : Greater);
        forms = FloatScalar;
      end
      6'b100100: begin
        use_float(FpMul);
        use_factor();
      end
      6'b100111: begin  // vfrsub
        use_float(FpMsub);
        forms = FloatScalar;
      end
      6'b101???: begin
        use_float(funct6[1] ? (funct6[0] ? FpNmsub : FpMsub) : funct6[0] ? FpNmadd : FpMadd);
        use_addend(funct6[2]);
      end
      default: forms = '0;
    endcase
  endfunction

  // An indexed access has the lanes add its base to its indices.
  // The one that adds is vamoaddei32.v with no result, from the draft Zvamo.
  function automatic void decode_access(logic store, logic adds);
    logic strided = funct6[1:0] == 2'b10;
    logic whole = funct6[1:0] == 0 && vs2 == 5'b01000 && !adds;

    indexed_o = funct6[0] || adds;
    job_o.op.adds = adds;
    job_o.op.size = whole ? Width32 : indexed_o ? width_i : funct3[1:0];
    stride_o = strided ? stride_i : 32'd1 << job_o.op.size;
    job_o.op.alu = LaneSum;
    job_o.op.use_scalar = 1'b1;
    job_o.op.has_c = store;
    job_o.op.a_source = indexed_o ? FromRegister : FromZero;
    job_o.writes = !store;
    job_o.sends = store || indexed_o;
    job_o.receives = !store;

    forms = indexed_o ? 8'b0100_0000 : whole && store ? 8'b0000_0001 : 8'b0110_0001;  // funct3 is a width here
    needs = whole ? NeedsNothing : adds ? NeedsWords : NeedsAnyWidth;
    legal_o = adds ? funct6 == 0 : funct6[5:2] == 0 && (whole ? unmasked : indexed_o || strided || vs2 == 0);
  endfunction

  always_comb begin
    job_o = 'x;
    legal_o = 'x;
    indexed_o = 'x;
    stride_o = 'x;
    forms = 'x;
    needs = NeedsWords;
    if (valid_i) begin
      job_o = '0;
      job_o.va = vs2;
      job_o.vb = vs1;
      job_o.vc = vd;
      job_o.vd = vd;
      job_o.op.use_scalar = funct3 >= 3'd3;
      job_o.reads_mask = !unmasked;
      job_o.masked = !unmasked;
      job_o.writes = 1'b1;
      job_o.scalar = funct3 == 3'd3 ? 32'(signed'(vs1)) : scalar_i;
      legal_o = 1'b1;

      if (!instruction_i[6]) decode_access(instruction_i[5], instruction_i[3]);
      else if (IntForms[funct3]) decode_integer();
      else if (FloatForms[funct3]) decode_float();
      else decode_other();

      job_o.length = needs == NeedsNothing ? length_t'(Elements) : length_i;
      if (!forms[funct3] || (!unmasked && job_o.writes && vd == 0 && job_o.op.alu != LaneCompare)) legal_o = 1'b0;
      unique case (needs)
        NeedsWords: legal_o &= width_i == Width32;
        NeedsNarrow: legal_o &= width_i inside {Width8, Width16};
        NeedsAnyWidth: legal_o &= width_i != WidthNone;
        NeedsNothing: ;
      endcase
    end
  end

  logic unused_opcode;
  assign unused_opcode = ^{instruction_i[4], instruction_i[2:0]};

endmodule
