// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_P4_WRITER_H
#define INNET_P4_WRITER_H

#include "p4-layout.h"

#include <array>

namespace ns3::innet
{

/**
 * Writes the P4 that all architectures have in common: types, expressions, statements, parser
 * states, actions and tables. A subclass adds an architecture's externs and its frame.
 */
class P4Writer
{
  public:
    virtual ~P4Writer() = default;

  protected:
    using Id = pisa::Id; ///< an index into the program

    /// @param layout What to write; it must outlive this.
    explicit P4Writer(const P4Layout& layout);

    /// @name What an architecture decides
    /// @{
    /// @return a MINIMUM, MAXIMUM, HASH, RANDOM or shift
    virtual std::string SpecialValue(const pisa::Expr& expr) = 0;
    /// Writes a statement that is not P4's own. @return False to leave it to this class.
    virtual bool WriteSpecial(const pisa::Statement& statement) = 0;

    /// Writes what an action of @p table must do first.
    virtual void WriteDirectCalls(Id /* table */)
    {
    }

    /// @return the name of what implements the table's action profile
    virtual const std::string& ImplementationOf(Id profile) const = 0;
    /// @return the annotation that goes before @p field, with a space after it, or nothing
    virtual std::string AnnotationOf(Id field) const = 0;
    /// @}

    /// @name Text
    /// @{
    void Line(const std::string& text); ///< Writes a line.
    void Open(const std::string& text); ///< Writes "text {" and indents.
    void Close(const char* after = ""); ///< Undoes Open.
    void Gap();                         ///< Leaves one empty line.
    /// Opens a parser or control that has one parameter a line.
    void OpenBlock(const std::string& head, const std::vector<std::string>& parameters);
    std::string Take(); ///< @return What was written since the last call.
    /// @}

    /// @name Expressions
    /// @{
    static std::string OutputName(size_t output); ///< @return "result", "result2", ...
    std::string Value(const pisa::Expr& expr);    ///< @return it, where its type is known
    std::string Typed(const pisa::Expr& expr);    ///< @return it, with a constant's width
    std::string Operand(const pisa::Expr& expr, bool typed = true); ///< @return it, bracketed
    std::string Condition(const pisa::Expr& expr);           ///< @return a 1-bit value as a bool
    std::string As(const pisa::Expr& expr, pisa::Type type); ///< @return it, cast if need be
    std::string List(const std::vector<pisa::Expr>& items);  ///< @return "{ a, b }"
    std::string FieldPath(Id field);                         ///< @return "hdr.ipv4.ttl"
    /// @}

    /// @name Statements and declarations
    /// @{
    void WriteBlock(const pisa::Block& block);             ///< Writes statements.
    void WriteStatement(const pisa::Statement& statement); ///< Writes one.
    /// Writes a register action's statements, which name the cell as @p low and @p high.
    void WriteRegisterBody(const pisa::RegisterAction& action, const char* low, const char* high);
    void WriteTypes();     ///< Writes errors, headers, digests, headers_t and metadata_t.
    void WriteValueSets(); ///< Writes the parser's value sets.
    void WriteStates(Id first, Id end); ///< Writes the parser states from @p first up to @p end.
    void WriteActionsAndTables();       ///< Of the control in hand.
    void WriteEmits(const std::vector<Id>& headers); ///< Writes a deparser's emits.
    /// @}

    const P4Layout& m_layout;             ///< being written
    const pisa::Program& m_program;       ///< its program
    const P4Names& m_names;               ///< its names
    const P4Control* m_control = nullptr; ///< the side in hand
    pisa::SourceLocation m_source;        ///< of the statement in hand

  private:
    std::string Constant(const pisa::Expr& expr, bool typed) const;
    std::string Leaf(const pisa::Expr& expr);
    std::string Cast(const pisa::Expr& value, pisa::Type type);
    std::string Infix(const pisa::Expr& expr);
    std::string Comparison(const pisa::Expr& expr);
    std::string Bracketed(const pisa::Expr& condition, pisa::Op within);
    std::string ErrorNumber();
    std::string Arguments(Id action, const std::vector<pisa::Value>& args) const;

    void WriteBranches(const std::string& condition, const pisa::Statement& statement);
    void WriteSwitch(const pisa::Statement& statement);
    void WriteHeaderStatement(const pisa::Statement& statement);
    void WriteHeaderType(Id header);
    void WriteHeadersStruct();
    void WriteTransitions(const pisa::ParserState& state);
    void WriteAction(Id action, Id table);
    void WriteKeys(Id table);
    void WriteConstEntries(const pisa::Table& table);
    void WriteTable(Id id);

    std::string m_text;                    ///< since the last Take
    size_t m_depth = 0;                    ///< of indentation
    Id m_action = pisa::NONE;              ///< whose parameters are in scope
    std::array<const char*, 2> m_halves{}; ///< the names of the cell that is in scope
};

} // namespace ns3::innet

#endif // INNET_P4_WRITER_H
