// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_COMPILER_H
#define INNET_PISA_COMPILER_H

#include "pisa-layout.h"

#include <map>
#include <optional>

namespace ns3::innet::pisa
{

struct Store;

/// A value in the engine's memory, laid out as BytesOf() says, with no bit set above its width.
struct Operand
{
    Offset at = 0; ///< where
    Type type;     ///< what
};

/// @return the value of @p operand for people; of many lanes, the first few
std::string Format(const Operand& operand, const uint8_t* memory);

/// Turns a valid program into Code. Each pisa-compile-*.cc holds one part, with its handlers.
class Compiler
{
  public:
    /// @param tracing whether the code tells Machine::trace what it does; it then takes no
    /// shortcuts
    Compiler(const Program& program, const Layout& layout, Store& store, bool tracing);

    /// @return the code; call it once
    Code Run();

  private:
    using Label = uint32_t;             ///< A place to jump to.
    using Hint = std::optional<Offset>; ///< Where a result would be welcome.
    /// Makes a line of the trace.
    using Describer = std::function<std::string(const uint8_t*, const Machine&)>;

    /// @name Instructions, labels and memory: pisa-compiler.cc
    /// @{
    void Emit(const Instruction& instruction, Label target = NONE);
    void Emit(Closure closure, Label target = NONE);
    void BeginSection(const Instruction*& start);
    void EndSection();
    Label NewLabel();
    void Place(Label label);
    Instruction* FindFusable(Handler handler);
    void Jump(Label target);
    void ResolveJumps();
    Offset Allocate(uint64_t bytes);
    Operand Temporary(const Type& type, Hint hint = {});
    Operand Literal(const Value& value, uint32_t width);
    void SetSlot(Offset slot, uint64_t value);
    void Move(Offset to, const Operand& from);
    void Trace(Describer describe);
    void Trace(const std::string& text, const std::vector<Operand>& values = {});
    /// @}

    /// @name Expressions: pisa-compile-expressions.cc
    /// @{
    Operand Evaluate(const Expr& expr, Hint hint = {});
    Operand EvaluateOperation(const Expr& expr, Hint hint);
    Operand Convert(const Operand& value, const Type& type, Hint hint = {});
    Operand Spread(const Operand& value, uint32_t lanes);
    Operand Choose(const Operand& condition, const Operand& a, const Operand& b, Hint hint = {});
    void JumpIf(const Expr& condition, bool wanted, Label target);
    void JumpIfEqual(Offset slot, uint64_t value, bool wanted, Label target);
    /// @}

    /// @name Two-operand arithmetic: pisa-compile-arithmetic.cc, pisa-compile-wide.cc
    /// @{
    Operand Compute(Op op, const Type& result, Operand a, Operand b, Hint hint = {});
    Operand ComputeWide(Op op, const Type& result, const Operand& a, const Operand& b);
    /// @}

    /// @name Fields: pisa-compile-fields.cc
    /// @{
    Operand LoadField(const Expr& field, Hint hint = {});
    Operand LoadSlice(const Expr& slice, Hint hint);
    Operand LoadBits(uint64_t bit, const Type& type, Hint hint);
    void StoreBits(uint64_t bit, const Operand& value);
    void StoreTo(const Expr& target, const Operand& value);
    void LowerAssign(const Expr& target, const Expr& value);
    bool LowerDeposit(const Expr& target, const Expr& value);
    Hint FindWords(const Expr& expr) const;
    Hint HomeOf(const Expr& target) const;
    bool IsTestable(const Expr& expr) const;
    void JumpIfField(const Expr& field, uint64_t value, uint64_t mask, bool wanted, Label target);
    /// @}

    /// @name Hashes: pisa-compile-hashes.cc
    /// @{
    Operand Hash(HashAlgorithm algorithm,
                 const std::vector<Expr>& inputs,
                 uint32_t width,
                 bool withPayload = false);
    Operand HashByUnit(Id unit, const std::vector<Expr>& inputs, uint32_t width);
    void LowerChecksums(const std::vector<Checksum>& checksums, bool verify);
    /// @}

    /// @name Statements: pisa-compile-statements.cc
    /// @{
    void LowerBlock(const Block& block);
    void LowerStatement(const Statement& statement);
    void LowerIf(const Statement& statement);
    void LowerLaneIf(const Statement& statement);
    void LowerAction(const Action& action, std::vector<Operand> arguments);
    void LowerCall(const Statement& statement);
    void LowerKeep(const Statement& statement, ControlSlot slot, size_t first);
    void LowerExtern(const Statement& statement);
    /// @}

    /// @name Headers and stacks: pisa-compile-headers.cc
    /// @{
    void LowerSetValid(Id header);
    void LowerCopyHeader(Id to, Id from);
    void LowerShift(const Statement& statement);
    void InvalidateSiblings(Id header);
    std::vector<Id> HeadersOf(const HeaderStack& stack, size_t element) const;
    /// @}

    /// @name The parser: pisa-compile-parser.cc
    /// @{
    void LowerParser(Id start);
    void LowerError(const std::string& name);
    void LowerTransitions(Id state, const std::vector<Label>& states);
    void LowerExtract(Id header, const std::vector<Expr>& varbitBits);
    void LowerExtractNext(const Statement& statement);
    void LowerAdvance(const Expr& bits);
    void LowerVerify(const Statement& statement);
    Operand LowerLookahead(const Expr& expr);
    Operand LowerLastField(const Expr& expr);
    Label ErrorLabel(const std::string& error);
    /// @}

    /// @name Tables: pisa-compile-tables.cc
    /// @{
    void LowerApply(const Statement& statement);
    Operand LowerKey(const Expr& key);
    Offset LowerLookup(Id table, Offset data, bool dispatches);
    bool HasHitEffects(Id table) const;
    void LowerHit(Id table, Offset handle);
    void LowerIndirection(Id table, Offset data);
    void LowerCases(const Statement& statement, Offset position);
    /// @}

    /// @name Registers, counters and meters: pisa-compile-state.cc
    /// @{
    void LowerRegisterAccess(const Statement& statement);
    Handler FindRowUpdater(const Statement& statement) const;
    Hint FindOutputHome(const Statement& statement, size_t position) const;
    void LowerRegisterAction(const Statement& statement);
    void LowerCount(Id counter, Offset index, uint64_t cells);
    void LowerMeter(Id meter, Offset index, uint64_t cells, const Expr& target);
    /// @}

    /// @name What only TNA has, and the clock: pisa-compile-tofino.cc
    /// @{
    void LowerTofino();
    void LowerClock();
    void LowerDeparserCall(const Statement& statement);
    Operand LowerMath(const Expr& expr);
    Operand LowerRegisterParam(const Expr& expr);
    Offset EntrySlot(Id table);
    Operand LowerIndex(const Expr& index, uint32_t cells);
    Operand LowerLength(const Statement& statement, size_t position);
    void LowerTofinoCount(const Statement& statement);
    void LowerTofinoMeter(const Statement& statement);

    /// @}

    /// @return the store, for code that points into it, and so serves this engine alone
    Store& BindStore()
    {
        m_code.isBound = true;
        return m_store;
    }

    const Program& m_program; ///< what is lowered
    const Layout& m_layout;   ///< where its fields are
    Store& m_store;           ///< its tables and registers
    bool m_tracing;           ///< whether Trace() emits anything
    bool m_isTofino;          ///< whether the program is for TNA or T2NA
    Code m_code;              ///< the result so far

    size_t m_entered = 0;         ///< the last instruction that is known to be jumped to
    std::vector<size_t> m_labels; ///< the instruction at each label
    std::vector<std::pair<size_t, Label>> m_jumps; ///< instructions that lead to labels
    std::vector<std::pair<size_t, const Instruction**>> m_sections; ///< first steps, and whose
    std::map<uint64_t, Offset> m_literals; ///< one-word constants, stored once
    std::map<std::string, Label> m_errors; ///< the parser's ways to fail
    Label m_exit = NONE;                   ///< the end of the parser or the control
    std::vector<Operand> m_arguments;      ///< of the enclosing action
    std::vector<Operand> m_cell;           ///< the open register cell, or its halves
    std::vector<Operand> m_outputs;        ///< of the enclosing register action
    std::optional<Operand> m_activeLanes;  ///< under a lane-wide condition
    std::map<Id, Offset> m_entries;        ///< TNA, by table: the handle of the entry that was hit
    bool m_inEgress = false;               ///< TNA: which half is being lowered
    uint32_t m_prefixBytes = 0;            ///< TNA: the bytes before its packets
};

} // namespace ns3::innet::pisa

#endif // INNET_PISA_COMPILER_H
