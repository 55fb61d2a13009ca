// SPDX-License-Identifier: GPL-2.0-only

#include "rl-policy-file.h"

#include "ns3/innet-text.h"

namespace ns3::innet
{

namespace
{

constexpr int POLICY_FORMAT = 2;

/// @return the dimensions that bear on a policy of @p shape; a flow's key, for one, does not
std::vector<size_t>
ListShapedDims(const Document& shape)
{
    std::vector<size_t> dims;
    for (const Document& set : shape.GetItems("sets"))
    {
        for (const Document& dim : set.GetItems())
        {
            dims.push_back(dim.AsUnsigned());
        }
    }
    for (size_t dim = 0; dim < shape.GetItems("bins").size(); ++dim)
    {
        dims.push_back(dim);
    }
    return dims;
}

[[noreturn]] void
RefuseShape(const Document& saved, const Document& wanted)
{
    saved.Fail(Concat("the policy was made for ",
                      saved.ToJson(false),
                      ", and this agent has ",
                      wanted.ToJson(false)));
}

} // namespace

Document
DescribeShape(const EnvironmentSpace& space, FixedFormat format)
{
    return Document::Map({{"mins", Document::ListOf(space.mins)},
                          {"maxes", Document::ListOf(space.maxes)},
                          {"actions", space.actions},
                          {"fraction_bits", format.fractionBits}});
}

Document
DescribePolicies(const std::string& kind,
                 const Document& shape,
                 const std::vector<std::vector<int32_t>>& policies)
{
    Document file = Document::Map({{"format", POLICY_FORMAT}, {"kind", kind}, {"shape", shape}});
    Document& lists = file.Set("policies", Document::List());
    for (const std::vector<int32_t>& policy : policies)
    {
        lists.Append(Document::ListOf(policy));
    }
    return file;
}

const Document&
FindPolicies(const Document& file, const std::string& kind)
{
    file.RequireFormat(POLICY_FORMAT);
    file.AllowOnly({"format", "kind", "shape", "policies", "other"});
    const Document* other = file.Find("other");
    if (other != nullptr)
    {
        other->AllowOnly({"kind", "shape", "policies"});
    }
    const Document& part = other != nullptr && file.At("kind").AsText() != kind ? *other : file;
    if (const Document& found = part.At("kind"); found.AsText() != kind)
    {
        found.Fail(Concat("this agent needs ",
                          Quote(kind),
                          ", not ",
                          Quote(found.AsText()),
                          "; a table serves the FPGA, and tiles every other site"));
    }
    if (part.At("policies").GetItems().empty())
    {
        part.At("policies").Fail("expected at least one policy");
    }
    return part;
}

void
RequireShape(const Document& part, const Document& wanted)
{
    const Document* saved = part.Find("shape");
    if (saved == nullptr)
    {
        return;
    }
    for (const auto& [key, value] : wanted.GetMembers())
    {
        if (key != "mins" && key != "maxes" && !(saved->At(key) == value))
        {
            RefuseShape(saved->At(key), value);
        }
    }
    // A bound may have been written before it was cut to fixed point, or after.
    const double unit = std::ldexp(1.0, -static_cast<int>(wanted.At("fraction_bits").AsUnsigned()));
    for (const size_t dim : ListShapedDims(wanted))
    {
        for (const char* key : {"mins", "maxes"})
        {
            const Document& bound = saved->At(key).At(dim);
            if (std::abs(bound.AsReal() - wanted.At(key).At(dim).AsReal()) >= unit)
            {
                RefuseShape(bound, wanted.At(key).At(dim));
            }
        }
    }
}

std::vector<int32_t>
ReadPolicyValues(const Document& list, size_t count, FixedFormat format)
{
    if (list.GetItems().size() != count)
    {
        list.Fail(
            Concat("the agent's policy has ", count, " values, not ", list.GetItems().size()));
    }
    std::vector<int32_t> values;
    values.reserve(count);
    for (const Document& value : list.GetItems())
    {
        values.push_back(static_cast<int32_t>(value.AsInteger(format.Min(), format.Max())));
    }
    return values;
}

} // namespace ns3::innet
