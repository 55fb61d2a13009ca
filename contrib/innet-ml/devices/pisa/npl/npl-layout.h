// SPDX-License-Identifier: GPL-2.0-only
#ifndef NPL_LAYOUT_H
#define NPL_LAYOUT_H

#include "ns3/pisa-program.h"

#include <map>
#include <set>

namespace ns3::innet
{

/// Hands out NPL identifiers that differ from each other and from the reserved words.
class NplScope
{
  public:
    /// @return @p name, or an identifier near it
    std::string Claim(const std::string& name);

  private:
    std::set<std::string> m_taken; ///< Handed out
};

/// A program without lanes, and an NPL name for everything in it. Lists are by id.
struct NplLayout
{
    using Names = std::vector<std::string>; ///< By id

    /// Prepares and names @p source.
    explicit NplLayout(pisa::Program source);

    /// Throws the InputError for something that NPL lacks.
    [[noreturn]] void Refuse(const std::string& feature) const;

    /// @return @p field of the packet "ing_pkt" or "egr_pkt"
    std::string InPacket(const char* packet, pisa::Id field) const;

    pisa::Program program;   ///< What is printed
    NplScope globals;        ///< Names of structs, nodes, tables and functions
    Names headers;           ///< In the packet's group
    Names fields;            ///< In their header
    Names actions;           ///< Functions
    Names tables;            ///< Logical tables
    std::vector<Names> keys; ///< Of each table
    std::vector<std::map<pisa::Id, Names>> parameters; ///< Of each table: its fields, by action
};

/// Writes functions. NPL has no variables but the fields of a bus, so this also collects those.
class NplCode
{
  public:
    /// @param layout must outlive this object
    explicit NplCode(const NplLayout& layout);

    void Line(const std::string& text); ///< Writes a line.
    void Open(const std::string& text); ///< Writes "text {" and indents.
    void Close();                       ///< Undoes Open().
    std::string Take();                 ///< @return what was written since the last call

    /// @return the bus field for @p field of the program, which is then loaded from the packet
    std::string Field(pisa::Id field);
    /// @return the bus field that says whether @p header is to be sent
    std::string Valid(pisa::Id header);
    /// @return a bus field of @p width bits called like @p name: the same one for the same name
    std::string Variable(const std::string& name, uint32_t width);

    /// Writes statements. @p action is the action that they belong to, if any.
    void WriteBlock(const pisa::Block& block, pisa::Id action = pisa::NONE);
    /// Writes a table, and those of its actions that are not written yet.
    void WriteTable(pisa::Id table);
    /// Writes an action as a function, unless that is done.
    void WriteAction(pisa::Id action);

    /// @return the bus's fields with their widths, in the order of their first use
    const std::vector<std::pair<std::string, uint32_t>>& GetBus() const
    {
        return m_bus;
    }

    /// @return the program's fields that the code so far uses
    const std::set<pisa::Id>& GetUsed() const
    {
        return m_used;
    }

    /// @return those that it writes
    const std::set<pisa::Id>& GetWritten() const
    {
        return m_written;
    }

  private:
    /// Writes what computes @p expr. @return a constant or a bus field that holds it
    std::string Compute(const pisa::Expr& expr);
    /// @return @p expr in a bus field, which can be sliced as a constant cannot
    std::string ComputeField(const pisa::Expr& expr);
    /// Writes what computes @p expr, of one bit. @return a condition for an `if`
    std::string Test(const pisa::Expr& expr);
    /// @return `a OP b`, with the sign bits flipped first if the operands are signed
    std::string Compare(const pisa::Expr& a, const char* op, const pisa::Expr& b);
    /// @return a new field that holds @p value, which has @p bits bits, cut to @p width
    std::string Hold(const std::string& value, uint32_t bits, uint32_t width);
    /// @return a new field that holds @p ifTrue or @p ifFalse
    std::string Choose(const std::string& condition,
                       const std::string& ifTrue,
                       const std::string& ifFalse,
                       uint32_t width);
    /// @return @p expr shifted right by @p shift, in @p width bits that its sign fills
    std::string Extend(const pisa::Expr& expr, uint32_t shift, uint32_t width);
    /// The part of Compute() for operations of two operands that wrap.
    std::string Arithmetic(const pisa::Expr& expr);
    /// @return the bus field for a parameter of an action
    std::string Parameter(pisa::Id action, size_t index);
    /// Writes one statement.
    void WriteStatement(const pisa::Statement& statement);
    /// Writes a lookup, the action that it chooses, and the statement's branches.
    void WriteLookup(const pisa::Statement& statement);
    /// Writes an `if` with its branches.
    void WriteBranches(const std::string& condition,
                       const pisa::Block& then,
                       const pisa::Block& otherwise);

    const NplLayout& m_layout;                      ///< The program
    std::string m_text;                             ///< Since the last Take()
    size_t m_depth = 0;                             ///< Of indentation
    NplScope m_busScope;                            ///< The bus's names
    std::map<std::string, std::string> m_variables; ///< What was asked for, to what it is called
    std::vector<std::pair<std::string, uint32_t>> m_bus; ///< See GetBus()
    std::map<uint32_t, size_t> m_temporaries;            ///< In use in this statement, by width
    std::set<pisa::Id> m_used;                           ///< See GetUsed()
    std::set<pisa::Id> m_written;                        ///< See GetWritten()
    std::set<pisa::Id> m_actions;                        ///< Written
    std::set<pisa::Id> m_lookedUp;                       ///< Tables
    pisa::Id m_action = pisa::NONE;                      ///< Whose parameters are in scope
};

} // namespace ns3::innet

#endif // NPL_LAYOUT_H
