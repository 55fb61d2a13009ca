// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_VALIDATOR_H
#define INNET_PISA_VALIDATOR_H

#include "pisa-program.h"

namespace ns3::innet::pisa
{

/// What Validate() is made of. After it, a pass may index a Program without checks of its own.
class Validator
{
  public:
    /// @param program what to check
    explicit Validator(const Program& program);

    /// Checks everything.
    void Run();

  private:
    /// Where a statement stands; a bit each, so that sets of them are masks.
    enum Place : uint8_t
    {
        PARSER = 1,
        CONTROL = 2,
        ACTION = 4,
        REGISTER_ACTION = 8,
        DEPARSER = 16
    };

    /// @name Declarations, in pisa-validate-program.cc
    /// @{
    void CheckHeaders();
    void CheckStacks();
    void CheckState();
    void CheckParser();
    void CheckActions();
    void CheckTable(const Table& table);
    void CheckChecksums(const std::vector<Checksum>& checksums);
    void CheckPipeline(const Block& block, StatementKind forbidden, const char* name);
    void CheckType(const Type& type);
    void CheckSameFields(Id a, Id b);
    /// @}

    /// @name What differs between architectures, in pisa-validate-architecture.cc
    /// @{
    void CheckArchitecture();
    void CheckIntrinsics();
    void CheckUnits();
    void CheckPortMetadata();
    void CheckDeparser(const Block& block, const std::vector<Id>& headers, bool isIngress);
    void CheckTofinoCopy(const Statement& statement);
    void CheckIndex(const Expr& index, Id table);
    /// @}

    /// @name Statements and expressions, in pisa-validate-code.cc
    /// @{
    void CheckBlock(const Block& block);
    void CheckStatement(const Statement& statement);
    void CheckBranches(const Statement& statement);
    void CheckStateful(const Statement& statement);
    void CheckHeaderStatement(const Statement& statement);
    void CheckCall(const Statement& statement);
    void CheckShape(const Statement& statement, uint8_t places, size_t targets, size_t args);
    void CheckTarget(const Expr& target);
    void CheckAssignable(const Expr& target, const Type& type);
    void CheckScalar(const Expr& expr, uint32_t maxWidth);
    void CheckExpr(const Expr& expr);
    Type LeafType(const Expr& expr);
    void CheckOperation(const Expr& expr);
    /// @}

    /// Notes what is being checked, for messages.
    void Enter(const std::string& what, const SourceLocation& source = {});
    /// Throws an InputError that says where.
    [[noreturn]] void Fail(const std::string& message) const;
    /// Fails unless @p condition.
    void Require(bool condition, const char* message) const;

    /// @return object @p id, which must exist
    template <typename T>
    const T& Get(const std::vector<T>& objects, Id id, const char* noun) const
    {
        if (id >= objects.size())
        {
            Fail(std::string("there is no such ") + noun);
        }
        return objects[id];
    }

    const Program& m_program;                         ///< what is checked
    bool m_isTofino;                                  ///< whether it is for TNA or T2NA
    std::string m_what;                               ///< the object being checked
    SourceLocation m_source;                          ///< the innermost known location
    Place m_place = CONTROL;                          ///< where the statements stand
    const Action* m_action = nullptr;                 ///< the enclosing action
    const RegisterAction* m_registerAction = nullptr; ///< the enclosing register action
    uint32_t m_conditionLanes = 1;                    ///< of the enclosing conditions
    uint32_t m_depth = 0;                             ///< of the recursion
};

} // namespace ns3::innet::pisa

#endif // INNET_PISA_VALIDATOR_H
