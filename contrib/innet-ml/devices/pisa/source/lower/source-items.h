// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_SOURCE_ITEMS_H
#define INNET_SOURCE_ITEMS_H

/**
 * @file
 * What names and expressions stand for while a program is lowered.
 */

#include "ns3/source-tree.h"

#include <memory>
#include <set>

namespace ns3::innet::pisa::source
{

struct Scope;
struct Object;
struct P4Type;
using TypeRef = const P4Type*; ///< Types live as long as the Lowerer.

/// A type of P4, with typedefs resolved.
struct P4Type
{
    /// The kinds of type. Those up to NEW_TYPE are scalars.
    enum Kind : uint8_t
    {
        BOOL,
        BITS,
        VARBIT,
        INTEGER,
        ERROR,
        ENUM,     ///< with a `base` if it can be serialized
        NEW_TYPE, ///< made from `base` by `type`
        HEADER,
        UNION,
        STRUCT,
        STACK, ///< `size` of `base`
        TUPLE,
        LIST, ///< of `{...}`, until it meets the type that it is meant to have
        STRING,
        MATCH_KIND,
        VOID,
        EXTERN,
        BLOCK, ///< a parser, control or package, whose members are the parameters of `apply`
        TABLE,
        VALUE_SET,      ///< of `base`
        APPLIED,        ///< of `table.apply()`
        ACTION_RUN,     ///< of `table.apply().action_run`
        INVALID_HEADER, ///< of `{#}`
        DEFAULTS,       ///< of `...`
        VARIABLE,       ///< a type parameter that is being inferred
        ANY             ///< `_`
    };

    /// A field, an enumerator or a parameter.
    struct Member
    {
        std::string name;           ///< empty in a tuple
        TypeRef type = nullptr;     ///< null for an enumerator
        const Node* node = nullptr; ///< its declaration, if it has one
        Value value{};              ///< of an enumerator
    };

    Kind kind = VOID;                 ///< its kind
    Type bits{};                      ///< of a scalar
    std::string name{};               ///< as declared
    TypeRef base = nullptr;           ///< see Kind
    uint32_t size = 0;                ///< of a stack
    std::vector<Member> members{};    ///< see Kind
    std::vector<TypeRef> arguments{}; ///< of a generic type; none until it is specialized
    const Node* node = nullptr;       ///< its declaration
    Scope* scope = nullptr;           ///< around that, with the arguments bound
    uint64_t weight = 1;              ///< how many types it is made of, in all
    uint32_t depth = 0;               ///< how deep they nest

    /// @return whether a value of it is one expression
    bool IsScalar() const;
    /// @return whether a value of it is made of parts
    bool IsComposite() const;
    /// @return whether it has type parameters and no arguments for them
    bool IsGeneric() const;
    /// @return the position of the member called @p wanted, or NONE
    Id Find(const std::string& wanted) const;
};

/// @return whether the two are one type; `_` is the same as any
bool AreSame(TypeRef a, TypeRef b);
/// @return @p type as P4 writes it
std::string Spell(TypeRef type);
/// @return "; did you mean X?" for a member of @p type that is near to @p name, or ""
std::string SuggestMember(TypeRef type, const std::string& name);

/// A value, a place that holds one, or whatever else a name can stand for.
struct Item
{
    /// What it is.
    enum Role : uint8_t
    {
        ABSENT, ///< an optional argument that was left out
        VALUE,
        TYPE,
        ROUTINE, ///< a function or an action
        OBJECT   ///< an instance, a table or a value set
    };

    Role role = ABSENT;      ///< what it is
    bool isStored = false;   ///< it is a place in the program's headers or metadata
    bool isWritable = false; ///< and may be assigned
    bool isChoice = false;   ///< it is that one of its parts which `expr` numbers at run time
    TypeRef type = nullptr;  ///< of all but a routine
    Expr expr;               ///< a scalar's value, or whether a header is valid
    Id id = NONE;            ///< the stored header or stack; of the choice `next`, its stack
    Id member = 0;           ///< of that choice, the member of a union
    std::shared_ptr<const std::vector<Item>>
        parts;                  ///< fields or elements; shared, as they are many
    const Node* node = nullptr; ///< of a routine
    Scope* scope = nullptr;     ///< around that
    Object* object = nullptr;   ///< the object; for what a table's apply gives, the table
    std::string text;           ///< of a string or a match kind

    /// @return how many parts it has
    size_t Count() const;
    /// @return part @p index, which is writable only if this is
    Item Part(size_t index) const;
    /// @return whether all of it is known before any packet comes
    bool IsConstant() const;
};

/// @return a value of the scalar @p type
Item MakeScalar(TypeRef type, Expr expr);
/// @return a value made of @p parts; a header is valid
Item MakeComposite(TypeRef type, std::vector<Item> parts);
/// Calls @p visit with each scalar in @p item, which is no choice, and its name, such as "a.b".
void ForEachScalar(const Item& item,
                   const std::function<void(const std::string&, const Expr&)>& visit,
                   const std::string& name = "");
/// @return the scalars of @p item that have any bits
std::vector<Expr> Flatten(const Item& item);

/// The names of one block. A name is known from the end of its declaration on.
struct Scope
{
    /// What a name stands for.
    struct Binding
    {
        Position from; ///< where it is first known
        Item item;     ///< its meaning
    };

    Scope* outer = nullptr;                      ///< null for the outermost
    std::string path;                            ///< what the control plane's names begin with
    std::multimap<std::string, Binding> names{}; ///< only routines can share one
};

/// An instance of an extern, parser, control or package; or a table, or a value set.
struct Object
{
    TypeRef type = nullptr;                ///< its type
    std::string name;                      ///< for the control plane
    Position at = 0;                       ///< for messages
    const Node* declaration = nullptr;     ///< null if it was constructed in an expression
    Scope* around = nullptr;               ///< the scope of that declaration
    std::map<std::string, Item> arguments; ///< of its constructor, by parameter; none is ABSENT
    Id id = NONE;                          ///< what it became in the program
    Item state;                            ///< what its architecture keeps in metadata

    std::map<const Node*, Item> children; ///< of a parser or control: its instances
    Scope* locals = nullptr;              ///< of a control, as it was last applied
    std::vector<Item> bound;              ///< its parameters then
    std::map<size_t, Item> copies;        ///< the places of those that are always copied

    bool isLowered = false;           ///< of a table: whether it is in the program yet
    Block beforeApply;                ///< of a table: computes its keys
    std::vector<const Node*> actions; ///< of a table: the declarations of Table::actions
};

/// The places that a value is read from.
struct Footprint
{
    std::set<Id> fields;     ///< of headers and metadata
    std::set<Id> validities; ///< the headers whose validity is read
    bool onWire = false;     ///< it changes with some header, or as the parser moves on

    /// Takes in what @p expr reads.
    void Add(const Program& program, const Expr& expr);
    /// Takes in what @p item reads.
    void Add(const Program& program, const Item& item);
    /// @return whether there is none
    bool IsEmpty() const;
    /// @return whether the two have a place in common
    bool Overlaps(const Footprint& other) const;
    /// @return whether @p block may write one of these places
    bool IsChangedBy(const Block& block) const;
    /// @return whether @p block may read or write one of them
    bool IsUsedBy(const Program& program, const Block& block) const;
};

} // namespace ns3::innet::pisa::source

#endif // INNET_SOURCE_ITEMS_H
