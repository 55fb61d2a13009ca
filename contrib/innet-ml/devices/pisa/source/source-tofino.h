// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_SOURCE_TOFINO_H
#define INNET_SOURCE_TOFINO_H

#include "source-models.h"

namespace ns3::innet::pisa::source
{

/// TNA and T2NA. Internal: see MakeTofinoModel.
class TofinoModel : public BasicModel
{
  public:
    explicit TofinoModel(Lowerer& lowerer);

    void Build(const Object& main) override;
    void Instantiate(Object& object) override;
    Item Invoke(const Call& call) override;
    void SetProperty(Id table, const Node& property, const Item& value) override;

  private:
    /// Where a parser leaves a residual checksum.
    struct Deposit
    {
        Id state;   ///< at whose end
        Expr sum;   ///< of what has been subtracted
        Expr value; ///< the variable that stands for the result there
    };

    // source-tofino.cc
    const Object& FindPipeline(const Object& main) const;
    std::vector<Item> BindPipeline(const Object& block, const Item& headers, const Item& metadata);
    void BuildHalf(const Object& pipeline, const std::string& half);
    void AddSelector(Object& object);
    Item InvokeFunction(const Call& call);
    void Send(const Call& call);
    void PadResubmittedHeaders();

    // source-tofino-hashes.cc
    void AddHash(Object& object);
    Item GetHash(const Call& call);
    Item GetRandom(const Call& call);

    // source-tofino-parser.cc
    Item UnpackPortMetadata(const Call& call);
    Item RunParserCounter(const Call& call);
    Item RunChecksum(const Call& call);
    void AddToSum(const Expr& sum, const std::vector<Expr>& data);
    void PlaceDeposit(const Deposit& deposit);

    // source-tofino-state.cc
    void AddRegister(Object& object);
    void AddMathUnit(Object& object);
    Expr IndexInto(const Call& call, Object& array);
    Item Count(const Call& call);
    Item Execute(const Call& call);
    Item Access(const Call& call);
    Item InvokeInAction(const Call& call);

    std::vector<Deposit> m_deposits;     ///< of the parser that is being lowered
    std::set<std::string> m_resubmitted; ///< the types of headers that a Resubmit emits
    std::string m_parserName;            ///< of ingress
    std::string m_half;                  ///< "ingress" or "egress"
    bool m_inDeparser = false;           ///< whether that is being lowered
};

/**
 * @return the register action whose P4 is @p body, in which the fields from @p firstLocal on are
 * its own variables, and @p halves and @p outputs are among those
 */
RegisterAction MakeRegisterAction(Lowerer& lowerer,
                                  Block body,
                                  const Register& reg,
                                  Id firstLocal,
                                  const std::vector<Expr>& halves,
                                  const std::vector<Expr>& outputs);

} // namespace ns3::innet::pisa::source

#endif // INNET_SOURCE_TOFINO_H
