// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_SOURCE_MODELS_H
#define INNET_SOURCE_MODELS_H

#include "ns3/source-lowerer.h"

namespace ns3::innet::pisa::source
{

/// @return what gives v1model's package and externs their meaning, as BMv2 has it
std::unique_ptr<Model> MakeV1Model(Lowerer& lowerer);
/// @return the same for TNA and T2NA
std::unique_ptr<Model> MakeTofinoModel(Lowerer& lowerer);

/// What the models share.
class BasicModel : public Model
{
  protected:
    explicit BasicModel(Lowerer& lowerer);

    /// @return the argument @p name of the constructor of @p object
    const Item& ArgumentOf(const Object& object, const std::string& name) const;
    /// @return that argument, which is a size
    uint32_t SizeOf(const Object& object, const std::string& name = "size") const;
    /// @return that argument, which is an enumerator
    std::string ChoiceOf(const Object& object, const std::string& name) const;
    /// @return that argument, which is an instance of the extern @p type, or else of a block
    Object& InstanceOf(const Object& object,
                       const std::string& name,
                       const std::string& type = "") const;
    /// @return the argument @p name of @p call
    const Item& ArgumentOf(const Call& call, const std::string& name) const;
    /// @return that argument, which is a number with bits
    const Expr& ScalarOf(const Call& call, const std::string& name) const;
    /// @return the scalars of that argument; none if it was left out
    std::vector<Expr> DataOf(const Call& call, const std::string& name) const;
    /// @return the width and sign of the type argument @p index of @p object
    Type BitsOf(const Object& object, size_t index = 0) const;
    /// @return the annotations of the declaration of @p object
    Annotations AnnotationsOf(const Object& object) const;

    /// Declares a counter, whose type's name is in @p kind in any case of letters.
    void AddCounter(Object& object, const std::string& kind);
    /// Declares a meter likewise.
    void AddMeter(Object& object, const std::string& kind);

    /// Makes @p array, which @p object is, hold a cell for each entry of @p table.
    template <typename Array>
    void Attach(Array& array, Id table, Position at)
    {
        if (array.table != NONE && array.table != table)
        {
            m_lowerer.Fail(at, "'" + array.name + "' belongs to another table");
        }
        array.table = table;
        array.size = std::max(m_program.tables[table].size, 1U);
    }

    /// Sends the scalars of @p data, by their names, as the digest @p name.
    void Notify(const std::string& name, const Item* data, Position at);

    Lowerer& m_lowerer; ///< whose model this is
    Program& m_program; ///< its program
};

} // namespace ns3::innet::pisa::source

#endif // INNET_SOURCE_MODELS_H
