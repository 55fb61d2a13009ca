// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_SOURCE_TREE_H
#define INNET_SOURCE_TREE_H

/**
 * @file
 * The syntax tree of a P4-16 program (the language's specification, version 1.2.5, appendix G).
 */

#include "source-text.h"

namespace ns3::innet::pisa::source
{

/// An expression or a type: the two look alike, and only a name's declaration tells them apart.
struct Phrase
{
    /// What `text` and `parts` mean.
    enum Form : uint8_t
    {
        NOTHING,       ///< left out
        NUMBER,        ///< `text`
        STRING,        ///< `text`, without its quotes
        BOOLEAN,       ///< `text`
        NAME,          ///< `text`, which begins with a dot for the outermost scope
        BASE_TYPE,     ///< the keyword `text`, with any width
        MEMBER,        ///< parts[0].text
        INDEX,         ///< parts[0][parts[1]]; also the type of a stack
        SLICE,         ///< parts[0][parts[1] text parts[2]]
        UNARY,         ///< text parts[0]
        BINARY,        ///< parts[0] text parts[1]; also a mask or a range
        CONDITIONAL,   ///< parts[0] ? parts[1] : parts[2]
        CAST,          ///< (parts[0]) parts[1]
        LIST,          ///< {parts}, or a tuple of key sets
        NAMED,         ///< text = parts[0], in a LIST or CALL
        CALL,          ///< parts[0](the others)
        SPECIALIZED,   ///< parts[0]<the others>
        DONT_CARE,     ///< `_` or `default`
        DOTS,          ///< `...`
        INVALID_HEADER ///< `{#}`
    };

    Form form = NOTHING;       ///< its form
    uint16_t depth = 0;        ///< of the tree below
    Position at = 0;           ///< for messages, and for which names it sees
    std::string text;          ///< see Form
    std::vector<Phrase> parts; ///< see Form
};

/// `@name(words)`, or `@pragma name words`.
struct Note
{
    std::string name;               ///< without the `@`
    Position at = 0;                ///< for messages
    std::vector<std::string> words; ///< each argument's text; a string has no quotes
    std::vector<Phrase> values;     ///< the arguments, of those annotations that take expressions
};

/// Which way a parameter's value goes.
enum class Direction : uint8_t
{
    NO,
    IN,
    OUT,
    INOUT
};

/// A declaration or a statement.
struct Node
{
    /// Which members matter.
    enum Kind : uint8_t
    {
        CONSTANT,    ///< type name = value
        VARIABLE,    ///< likewise, or a field, a parameter or an enumerator
        INSTANCE,    ///< value (a CALL of the type) name = {members}
        TYPEDEF,     ///< type name
        NEW_TYPE,    ///< type name
        HEADER,      ///< name<typeParameters> {members}
        UNION,       ///< likewise
        STRUCT,      ///< likewise
        ENUM,        ///< type name {members}
        ERRORS,      ///< {members}
        MATCH_KINDS, ///< {members}
        EXTERN,      ///< name<typeParameters> {members}
        FUNCTION,    ///< type name<typeParameters>(parameters) {body}; a constructor has no type
        ACTION,      ///< name(parameters) {body}
        PARSER,      ///< name<typeParameters>(parameters)(constructorParameters) {members body}
        CONTROL,     ///< likewise
        PACKAGE,     ///< name<typeParameters>(constructorParameters)
        VALUE_SET,   ///< <type>(value) name
        STATE,       ///< name {body select(value) {members}}
        TABLE,       ///< name {members}
        PROPERTY,    ///< name = value, or {members}
        ROW,    ///< a key (value : name), an action (value), an entry (target : value, with the
                ///< priority in `type`), or a case of a select or switch (target : name, body)
        ASSIGN, ///< target name value, where name is "" or the operator before the `=`
        CALL,   ///< value
        IF,     ///< (value) body[0] else body[1]
        BLOCK,  ///< {body}
        SWITCH, ///< (value) {members}
        FOR,    ///< (parameters; value; members) body[0]
        FOR_IN, ///< (type name in value) body[0]
        RETURN, ///< value
        EXIT,
        BREAK,
        CONTINUE
    };

    Kind kind = BLOCK;                       ///< its kind
    Direction direction = Direction::NO;     ///< of a parameter
    bool isConst = false;                    ///< of a property or an entry
    bool hasBody = false;                    ///< else it is a prototype, or a case falls through
    bool isAbstract = false;                 ///< of a method
    Position at = 0;                         ///< of its name, if it has one
    Position end = 0;                        ///< from where its name is known
    std::string name;                        ///< see Kind
    std::vector<Note> notes;                 ///< its annotations
    Phrase type;                             ///< see Kind
    Phrase target;                           ///< see Kind
    Phrase value;                            ///< see Kind
    std::vector<std::string> typeParameters; ///< see Kind
    std::vector<Node> parameters;            ///< see Kind
    std::vector<Node> constructorParameters; ///< see Kind
    std::vector<Node> members;               ///< see Kind
    std::vector<Node> body;                  ///< see Kind

    /// @return its annotation called @p wanted, or null
    const Note* FindNote(std::string_view wanted) const;
};

/// @return the declarations of @p source. Throws InputError at the first mistake.
std::vector<Node> Parse(const SourceText& source);

} // namespace ns3::innet::pisa::source

#endif // INNET_SOURCE_TREE_H
