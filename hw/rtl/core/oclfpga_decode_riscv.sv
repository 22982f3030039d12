// RV32IMAF, with the floating-point status registers. `mstatus` reads as zero and ignores writes.
// Of a vector instruction, only the scalar registers are decoded here.
module oclfpga_decode_riscv
  import oclfpga_arith_pkg::*;
  import oclfpga_bus_pkg::*;
  import oclfpga_core_pkg::*;
#(
    parameter bit Fpu    = 1'b1,
    parameter bit Vector = 1'b0
) (
    input  logic [31:0] instruction_i,
    input  logic [31:0] pc_i,
    input  logic [31:0] next_pc_i,
    input  logic        contrary_i,     // expect a forward branch to be taken, and a backward one not
    output uop_t        uop_o,
    output logic        jump_o,         // fetch should go on at `target_o`
    output logic [31:0] target_o
);

  typedef enum logic [4:0] {
    OpLoad    = 5'h00,
    OpLoadFp  = 5'h01,
    OpFence   = 5'h03,
    OpImm     = 5'h04,
    OpAuipc   = 5'h05,
    OpStore   = 5'h08,
    OpStoreFp = 5'h09,
    OpAtomic  = 5'h0b,
    OpReg     = 5'h0c,
    OpLui     = 5'h0d,
    OpMadd    = 5'h10,
    OpMsub    = 5'h11,
    OpNmsub   = 5'h12,
    OpNmadd   = 5'h13,
    OpFp      = 5'h14,
    OpVector  = 5'h15,
    OpBranch  = 5'h18,
    OpJalr    = 5'h19,
    OpJal     = 5'h1b,
    OpSystem  = 5'h1c
  } opcode_e;

  logic [31:0] i;
  logic [31:0] upper;
  logic [31:0] offset;
  logic [6:0] funct7;
  logic [2:0] funct3;
  logic [4:0] opcode;

  // The register fields, read as integer registers and as float ones.
  reg_t xd;
  reg_t x1;
  reg_t x2;
  reg_t fd;
  reg_t f1;
  reg_t f2;
  reg_t f3;

  logic legal;
  logic float;  // the instruction needs an FPU

  assign i = instruction_i;
  assign funct7 = i[31:25];
  assign funct3 = i[14:12];
  assign opcode = i[6:2];
  assign xd = {1'b0, i[11:7]};
  assign x1 = {1'b0, i[19:15]};
  assign x2 = {1'b0, i[24:20]};
  assign fd = {Fpu, i[11:7]};
  assign f1 = {Fpu, i[19:15]};
  assign f2 = {Fpu, i[24:20]};
  assign f3 = {Fpu, i[31:27]};
  assign upper = {i[31:12], 12'b0};

  // Two opcode bits tell jal, auipc and the branches apart, which keeps the path to the next fetch short.
  assign offset = i[3] ? {{12{i[31]}}, i[19:12], i[20], i[30:21], 1'b0}
                : i[2] ? upper : {{20{i[31]}}, i[7], i[30:25], i[11:8], 1'b0};
  assign target_o = pc_i + offset;
  assign jump_o = opcode == OpJal || (opcode == OpBranch && i[31] != contrary_i);

  always_comb begin
    uop_o = '0;
    uop_o.mode = funct3;
    uop_o.imm = 32'(signed'(i[31:20]));
    uop_o.other_pc = jump_o || opcode == OpJalr ? next_pc_i : target_o;
    legal = 1'b1;
    float = 1'b0;

    unique case (opcode)
      OpLui: begin
        uop_o.rd = xd;
        uop_o.use_imm = 1'b1;
        uop_o.imm = upper;
      end
      OpAuipc, OpJal: begin
        uop_o.rd = xd;
        uop_o.alu_op = AluOtherPc;
      end
      OpJalr: begin
        uop_o.rd = xd;
        uop_o.ra = x1;
        uop_o.use_imm = 1'b1;
        uop_o.alu_op = AluOtherPc;
        uop_o.condition = IfAlways;
        uop_o.indirect = 1'b1;
        legal = funct3 == 0;
      end
      OpBranch: begin
        uop_o.ra = x1;
        uop_o.rb = x2;
        uop_o.invert_a = 1'b1;
        uop_o.is_signed = !funct3[1];
        uop_o.condition = funct3[2] ? IfLess : IfEqual;
        uop_o.guess = i[31] ^ contrary_i ^ funct3[0];
        legal = funct3[2:1] != 2'b01;
      end

      OpImm, OpReg: begin
        uop_o.rd = xd;
        uop_o.ra = x1;
        uop_o.rb = i[5] ? x2 : 6'b0;
        uop_o.use_imm = !i[5];
        unique case (funct3)
          3'd0: uop_o.alu_op = AluSum;
          3'd1: uop_o.alu_op = AluShiftLeft;
          3'd2, 3'd3: begin
            uop_o.alu_op = AluLess;
            uop_o.invert_a = 1'b1;
            uop_o.is_signed = !funct3[0];
          end
          3'd4: uop_o.alu_op = AluXor;
          3'd5: begin
            uop_o.alu_op = AluShiftRight;
            uop_o.is_signed = i[30];
          end
          3'd6: uop_o.alu_op = AluOr;
          3'd7: uop_o.alu_op = AluAnd;
        endcase
        if (i[5] && funct3 == 0 && i[30]) begin
          uop_o.ra = x2;
          uop_o.rb = x1;
          uop_o.invert_a = 1'b1;
          uop_o.carry_in = CarryOne;
        end
        if (i[5] && funct7 == 7'h01) begin
          uop_o.unit = funct3[2] ? UnitDivide : UnitMultiply;
          uop_o.op = 4'(funct3[1:0]);
          uop_o.is_signed = !funct3[0];
        end else if (i[5] || funct3[1:0] == 2'b01) begin
          legal = funct7 == 0 || (funct7 == 7'h20 && funct3 inside {3'd0, 3'd5});
        end
      end

      OpLoad, OpLoadFp: begin
        float = i[2];
        uop_o.unit = UnitMemory;
        uop_o.op = MemLoad;
        uop_o.rd = float ? fd : xd;
        uop_o.ra = x1;
        uop_o.use_imm = 1'b1;
        legal = funct3 == 2 || (!float && !funct3[1]);
      end
      OpStore, OpStoreFp: begin
        float = i[2];
        uop_o.unit = UnitMemory;
        uop_o.op = MemStore;
        uop_o.ra = x1;
        uop_o.rb = float ? '0 : x2;  // the register file reads an integer rc through this port
        uop_o.rc = float ? f2 : x2;
        uop_o.use_imm = 1'b1;
        uop_o.imm[4:0] = i[11:7];
        legal = funct3 == 2 || (!float && funct3 < 2);
      end
      OpAtomic: begin
        uop_o.unit = UnitMemory;
        uop_o.rd = xd;
        uop_o.ra = x1;
        uop_o.rb = x2;
        uop_o.rc = x2;
        uop_o.use_imm = 1'b1;
        uop_o.imm = '0;
        unique case (i[28:27])
          2'd0: uop_o.op = {1'b1, i[31:29]};
          2'd1: uop_o.op = MemSwap;
          2'd2: uop_o.op = MemLoadReserved;
          2'd3: uop_o.op = MemStoreConditional;
        endcase
        legal = funct3 == 2 && (i[28:27] == 0 || i[31:29] == 0) && (i[28:27] != 2 || x2 == 0);
      end
      OpFence: legal = funct3 == 0;  // accesses are in order anyway

      OpSystem: begin
        uop_o.unit = UnitStatus;
        uop_o.alu_op = AluStatus;
        uop_o.op = {i[21:20], funct3[1:0]};
        uop_o.rd = xd;
        uop_o.ra = funct3[2] ? 6'b0 : x1;
        uop_o.use_imm = funct3[2];
        uop_o.imm[7:0] = 8'(x1);
        float = i[31:20] != 12'h300;
        legal = funct3[1:0] != 0 && i[31:20] inside {12'h001, 12'h002, 12'h003, 12'h300};
      end

      OpMadd, OpMsub, OpNmsub, OpNmadd: begin
        float = 1'b1;
        uop_o.unit = UnitFpu;
        uop_o.op = 4'(i[3:2]);
        uop_o.rd = fd;
        uop_o.ra = f1;
        uop_o.rb = f2;
        uop_o.rc = f3;
        legal = i[26:25] == 0;
      end
      OpFp: begin
        float = 1'b1;
        uop_o.unit = UnitFpu;
        uop_o.alu_op = AluQuick;
        uop_o.rd = fd;
        uop_o.ra = f1;
        uop_o.rb = f2;
        unique case (funct7)
          7'h00: uop_o.op = FpAdd;
          7'h04: uop_o.op = FpSub;
          7'h08: uop_o.op = FpMul;
          7'h0c: uop_o.op = FpDiv;
          7'h2c: begin
            uop_o.op = FpSqrt;
            uop_o.rb = '0;
            legal = x2 == 0;
          end
          7'h60: begin
            uop_o.op = i[20] ? FpToUint : FpToInt;
            uop_o.rd = xd;
            uop_o.rb = '0;
            legal = x2 < 2;
          end
          7'h68: begin
            uop_o.op = i[20] ? FpFromUint : FpFromInt;
            uop_o.ra = x1;
            uop_o.rb = '0;
            legal = x2 < 2;
          end
          7'h10: begin
            uop_o.unit = UnitAlu;
            uop_o.op = QuickSign | 4'(funct3[1:0]);
            legal = funct3 < 3;
          end
          7'h14: begin
            uop_o.unit = UnitAlu;
            uop_o.op = QuickMin | 4'(funct3[1:0]);
            legal = funct3 < 2;
          end
          7'h50: begin
            uop_o.unit = UnitAlu;
            uop_o.op = QuickLe | 4'(funct3[1:0]);
            uop_o.rd = xd;
            legal = funct3 < 3;
          end
          7'h70: begin
            uop_o.unit = UnitAlu;
            uop_o.op = QuickClass;
            uop_o.rd = xd;
            uop_o.rb = '0;
            uop_o.alu_op = funct3[0] ? AluQuick : AluSum;
            legal = funct3 < 2 && x2 == 0;
          end
          7'h78: begin
            uop_o.unit = UnitAlu;
            uop_o.alu_op = AluSum;
            uop_o.ra = x1;
            uop_o.rb = '0;
            legal = funct3 == 0 && x2 == 0;
          end
          default: legal = 1'b0;
        endcase
      end
      default: legal = 1'b0;
    endcase

    if (Vector && (opcode == OpVector || (opcode inside {OpLoadFp, OpStoreFp} && funct3 != 2)
        || (opcode == OpAtomic && funct3 == 6))) begin
      uop_o.unit = UnitVector;
      uop_o.alu_op = AluStatus;
      uop_o.use_imm = 1'b0;
      uop_o.imm = i;
      uop_o.rd = '0;
      uop_o.rc = '0;
      legal = 1'b1;
      if (opcode != OpVector) begin
        uop_o.op = i[5] ? VectorStore : VectorLoad;
        uop_o.rb = i[27:26] == 2'b10 ? x2 : '0;  // the stride
      end else if (funct3 == 3'b111) begin  // vsetvli, or vsetivli
        uop_o.rd = xd;
        if (!i[31]) uop_o.ra = x1;
      end else if (funct3[2]) uop_o.ra = funct3[0] ? f1 : x1;
      else if (funct3 == 3'b010 && i[31:26] == 6'b010000) begin
        uop_o.op = VectorCount;
        uop_o.rd = xd;
      end
    end

    if (!legal || i[1:0] != 2'b11 || (float && !Fpu)) uop_o.unit = UnitIllegal;
  end

endmodule
