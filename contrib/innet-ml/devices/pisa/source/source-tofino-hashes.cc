// SPDX-License-Identifier: GPL-2.0-only

#include "source-tofino.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-expressions.h"

#include <algorithm>

namespace ns3::innet::pisa::source
{

void
TofinoModel::AddHash(Object& object)
{
    const std::string algorithm = ChoiceOf(object, "algo");
    std::optional<HashUnit> unit = StandardHash(algorithm, object.name);
    if (object.arguments.count("poly") != 0)
    {
        const Object& polynomial = InstanceOf(object, "poly", "CRCPolynomial");
        const auto value = [&](const char* name) {
            return ArgumentOf(polynomial, name).expr.value;
        };
        const uint32_t width = BitsOf(polynomial).width;
        if (width > 64)
        {
            m_lowerer.Refuse(polynomial.at, "a CRC of more than 64 bits");
        }
        unit = {object.name,
                HashKind::CRC,
                width,
                value("coeff").Slice(0, width),
                value("init").Slice(0, width),
                value("xor").Slice(0, width),
                value("reversed") != 0,
                value("msb") != 0,
                value("extended") != 0};
    }
    if (!unit)
    {
        m_lowerer.Fail(object.at, Concat("a Hash of ", algorithm, " needs a CRCPolynomial"));
    }
    object.id = m_program.hashes.size();
    m_program.hashes.push_back(*unit);
}

Item
TofinoModel::GetHash(const Call& call)
{
    std::vector<Expr> inputs = DataOf(call, "data");
    const Phrase* list = call.phrases.empty() ? nullptr : call.phrases[0];
    for (const Annotation& annotation : AnnotationsOf(*call.object))
    {
        if (annotation.name != "symmetric")
        {
            continue;
        }
        std::vector<Expr*> pair;
        for (size_t i = 0;
             list != nullptr && list->parts.size() == inputs.size() && i < inputs.size();
             ++i)
        {
            const std::string name = m_lowerer.Describe(list->parts[i]);
            pair.insert(pair.end(),
                        std::count(annotation.args.begin(), annotation.args.end(), name),
                        &inputs[i]);
        }
        if (pair.size() != 2 || !SameType(pair[0]->type, pair[1]->type))
        {
            m_lowerer.Fail(call.at,
                           "@symmetric must name two fields of this list that have one type");
        }
        // Both have the same columns of the hash's matrix, so only their exclusive or matters.
        m_lowerer.Spend(CountNodes(*pair[0]) + CountNodes(*pair[1]));
        *pair[0] = *pair[1] = Combine(Op::BIT_XOR, *pair[0], *pair[1]);
    }
    const Type type = BitsOf(*call.object);
    Expr hash = HashOf(HashAlgorithm::UNIT, type.width, std::move(inputs));
    hash.index = call.object->id;
    return MakeScalar(call.result, Resize(std::move(hash), type));
}

Item
TofinoModel::GetRandom(const Call& call)
{
    const Type type = BitsOf(*call.object);
    std::vector<Expr> words;
    for (uint32_t low = 0; low < type.width; low += 32)
    {
        const uint32_t width = std::min(type.width - low, 32U);
        words.push_back(Random(width, 0, LowMask(width)));
    }
    m_lowerer.Spend(words.size());
    return MakeScalar(call.result, Resize(CombineAll(Op::CONCAT, std::move(words)), type));
}

} // namespace ns3::innet::pisa::source
