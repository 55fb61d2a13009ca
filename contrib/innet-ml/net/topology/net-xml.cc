// SPDX-License-Identifier: GPL-2.0-only

#include "net-xml.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <expat.h>
#include <memory>

namespace ns3::innet
{

namespace
{

constexpr std::size_t MAX_DEPTH = 64;
constexpr std::size_t MAX_ELEMENTS = 2'000'000;

/// What Expat's callbacks share. They cannot throw through C, so they stop the parser.
struct TreeBuilder
{
    XML_Parser parser;
    std::vector<XmlElement> open{1}; ///< a holder for the root, then the unfinished elements
    std::size_t elements = 0;
    std::string refusal{};

    void Refuse(const std::string& reason)
    {
        refusal = reason;
        XML_StopParser(parser, XML_FALSE);
    }
};

void
BeginElement(void* data, const char* name, const char** attributes)
{
    auto& builder = *static_cast<TreeBuilder*>(data);
    if (builder.open.size() > MAX_DEPTH || ++builder.elements > MAX_ELEMENTS)
    {
        builder.Refuse(Concat("more than ", MAX_DEPTH, " levels or ", MAX_ELEMENTS, " elements"));
    }
    XmlElement& element = builder.open.emplace_back();
    element.name = Split(name, ':').back();
    element.line = XML_GetCurrentLineNumber(builder.parser);
    for (; *attributes != nullptr; attributes += 2)
    {
        element.attributes[attributes[0]] = attributes[1];
    }
}

void
EndElement(void* data, const char* /* name */)
{
    auto& open = static_cast<TreeBuilder*>(data)->open;
    open[open.size() - 2].children.push_back(std::move(open.back()));
    open.pop_back();
}

void
AddText(void* data, const char* text, int length)
{
    static_cast<TreeBuilder*>(data)->open.back().text.append(text, length);
}

} // namespace

std::string
XmlElement::GetAttribute(const std::string& attribute) const
{
    const auto found = attributes.find(attribute);
    return found != attributes.end() ? found->second : "";
}

std::vector<const XmlElement*>
XmlElement::GetChildren(std::string_view child) const
{
    std::vector<const XmlElement*> found;
    for (const XmlElement& element : children)
    {
        if (element.name == child)
        {
            found.push_back(&element);
        }
    }
    return found;
}

XmlElement
ParseXml(std::string_view text, const std::string& path)
{
    const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser(XML_ParserCreate("UTF-8"),
                                                                         XML_ParserFree);
    TreeBuilder builder{parser.get()};
    XML_SetUserData(parser.get(), &builder);
    XML_SetElementHandler(parser.get(), BeginElement, EndElement);
    XML_SetCharacterDataHandler(parser.get(), AddText);
    XML_SetEntityDeclHandler(parser.get(), [](void* data, auto...) {
        static_cast<TreeBuilder*>(data)->Refuse("entity declarations are not supported");
    });

    // XML allows no blanks before its declaration, but editors put them there: move them behind.
    std::string xml(text);
    const std::size_t first = xml.find_first_not_of(" \t\n");
    const std::size_t end = xml.find("?>");
    if (first != std::string::npos && end != std::string::npos && xml.compare(first, 2, "<?") == 0)
    {
        std::rotate(xml.data(), xml.data() + first, xml.data() + end + 2);
    }
    if (XML_Parse(parser.get(), xml.data(), static_cast<int>(xml.size()), 1) != XML_STATUS_OK)
    {
        throw InputError(
            path,
            XML_GetCurrentLineNumber(parser.get()),
            builder.refusal.empty()
                ? Concat("not valid XML: ", XML_ErrorString(XML_GetErrorCode(parser.get())))
                : builder.refusal);
    }
    return std::move(builder.open.front().children.at(0));
}

} // namespace ns3::innet
