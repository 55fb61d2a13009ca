// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_BMV2_IMPORTER_H
#define INNET_PISA_BMV2_IMPORTER_H

#include "pisa-flow-graph.h"

#include "ns3/innet-document.h"
#include "ns3/pisa-program.h"

#include <map>
#include <optional>

namespace ns3::innet::pisa
{

/// Reads p4c's BMv2 JSON, whose format is in BMv2's docs/JSON_format.md. Internal: see ImportBmv2.
class Bmv2Importer
{
  public:
    /// @param json the whole file, which must outlive this object
    Bmv2Importer(const Document& json, const std::string& name);

    /// @return the program, validated; call it once
    Program Run();

  private:
    /// One object that a reference may mean. An index into a stack gives several.
    struct Candidate
    {
        Id id;                         ///< a field, header or union
        std::optional<Expr> condition; ///< when it is meant; always, if there is none
    };

    using Candidates = std::vector<Candidate>; ///< All that one reference may mean.
    using Names = std::map<std::string, Id>;   ///< What the JSON calls things.

    /// @name Declarations: pisa-bmv2-declarations.cc
    /// @{
    void CheckArchitecture() const;
    void ReadHeaders();
    void ReadHeader(const Document& header, const Document& type);
    void ReadStacks();
    void ReadErrors();
    void ReadArrays();
    void RestoreRegisterSigns();
    void BindDirectArrays();
    void ReadChecksums();
    Id FieldOf(const Document& pair) const;
    Id PositionIn(Id header, const Document& fieldName) const;
    const Document& FindIn(const char* list, const char* key, const Document& value) const;
    /// @}

    /// @name Expressions: pisa-bmv2-expressions.cc
    /// @{
    Expr ReadOperand(const Document& operand);
    Expr ReadOperation(const Document& operation);
    Expr ReadField(const Document& pair) const;
    Candidates FieldsOf(const Document& operand);
    Candidates HeadersOf(const Document& operand);
    Candidates UnionsOf(const Document& operand);
    Candidates Index(const Document& stackName, const Expr& index, bool ofUnions) const;
    Expr LastIndex(const Document& stackName) const;
    Id MemberOf(const Document& stackName, const Document& member) const;
    std::vector<Expr> ReadHashInputs(const Document& inputs, bool* withPayload = nullptr);
    /// @}

    /// @name Actions: pisa-bmv2-actions.cc
    /// @{
    void ReadActions();
    Block ReadPrimitives(const Document& action);
    void ReadPrimitive(const Document& primitive, Block& out);
    bool ReadHeaderPrimitive(const std::string& op, const Document& args, Block& out);
    bool ReadStatefulPrimitive(const std::string& op, const Document& args, Block& out);
    bool ReadPacketPrimitive(const std::string& op, const Document& args, Block& out);
    void CopyStack(Id to, Id from, Block& out) const;
    Block Copy(Id to, Id from, bool ofUnions) const;
    Expr NewTemporary(const Type& type);
    void AssignTo(const Document& target, const Expr& value, Block& out);
    void ReadInto(const Document& target, Statement statement, const Type& type, Block& out);
    void Notify(const std::string& name, const std::vector<Expr>& values, Block& out);
    Expr ReadHash(const Document& args);
    std::vector<Expr> KeptFields(const Document& args, size_t position);
    /// @}

    /// @name The parser: pisa-bmv2-parser.cc
    /// @{
    void ReadParser();
    void ReadParserOperation(const Document& operation, Block& out);
    Transition ReadTransition(const Document& transition, const std::vector<Expr>& keys) const;
    /// @}

    /// @name Controls: pisa-bmv2-controls.cc
    /// @{
    Block ReadControl(const Document& pipeline);
    void WriteTable(const Document& json,
                    const Table& table,
                    const std::vector<Id>& next,
                    const FlowGraph::BranchMaker& branch,
                    Block& out);
    void ReadProfiles(const Document& pipeline);
    Table ReadTable(const Document& table);
    Key ReadKey(const Document& key);
    TableEntry ReadConstEntry(const Table& table, const Document& entry) const;
    Id ActionOf(const Document& id) const;
    std::vector<Value> ReadActionData(Id action, const Document& call) const;
    /// @}

    /// @return the id that @p names has for the text @p name, which is a @p noun
    static Id Lookup(const Names& names, const Document& name, const char* noun);
    /// @return where in the P4 source @p object is, or else where the enclosing one is
    SourceLocation SourceOf(const Document& object) const;
    /// @return a statement at the present source location
    Statement Make(StatementKind kind, Id id = 0, std::vector<Expr> args = {}) const;
    /// Appends what @p write gives for each of @p candidates, to be run if that is the one meant.
    void ForCandidates(const Candidates& candidates,
                       const std::function<Block(Id)>& write,
                       Block& out) const;
    /// Throws InputError: the program uses @p feature, which cannot be run.
    [[noreturn]] void Refuse(const Document& where, const std::string& feature) const;
    /// @return the number in a hexadecimal string
    static Expr ReadNumber(const Document& text);
    /// @return the algorithm that @p name means
    HashAlgorithm ReadAlgorithm(const Document& name) const;

    const Document& m_json;           ///< the file
    Program m_program;                ///< the result so far
    SourceLocation m_source;          ///< of what is being read
    const Action* m_action = nullptr; ///< the action being read, if any
    bool m_inParser = false;          ///< whether the parser is being read
    Names m_fields;                   ///< by header, a newline, and field
    Names m_headers;                  ///< by name
    Names m_unions;                   ///< by name
    Names m_stacks;                   ///< of headers and of unions
    Names m_states;                   ///< of the parser
    Names m_valueSets;                ///< by name
    Names m_registers;                ///< by name
    Names m_counters;                 ///< by name
    Names m_meters;                   ///< by name
    Names m_profiles;                 ///< by name
    Names m_tables;                   ///< those that stay tables
    Names m_actions;                  ///< by the JSON's id, as text
};

} // namespace ns3::innet::pisa

#endif // INNET_PISA_BMV2_IMPORTER_H
