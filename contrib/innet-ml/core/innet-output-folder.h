// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_OUTPUT_FOLDER_H
#define INNET_OUTPUT_FOLDER_H

#include <string>
#include <string_view>
#include <vector>

namespace ns3::innet
{

/**
 * The --out folder of a run, an export or a compilation. Files are written aside and appear only
 * on Commit, so an error, a kill or a full disk leaves no half result and harms no earlier one.
 * Files of the user's that are already in the folder are left alone.
 */
class OutputFolder
{
  public:
    /**
     * Creates and locks the folder; throws InputError if it cannot be written or is in use.
     * @param path The folder; if empty, the first free "results/<stem>-N".
     * @param stem Names the default folder.
     * @param force Whether files that are already there may be replaced.
     */
    OutputFolder(const std::string& path, const std::string& stem, bool force);

    /// Discards what was not committed, and the folder itself if it was new and is empty.
    ~OutputFolder();
    OutputFolder(const OutputFolder&) = delete;
    OutputFolder& operator=(const OutputFolder&) = delete;

    /// @return The folder.
    const std::string& GetPath() const;

    /// Throws InputError if writing @p name would replace a file without leave.
    void CheckFree(const std::string& name) const;

    /// @return Where to write the file @p name (which may have folders in it) until Commit.
    std::string Stage(const std::string& name);

    /// Stages a whole file.
    void Write(const std::string& name, std::string_view content);

    /// @return The names of the staged files, sorted.
    std::vector<std::string> ListStaged() const;

    /**
     * @param manifest A JSON file with the list "files", such as summary.json.
     * @return That list, of the result that is already in the folder; empty if there is none.
     */
    std::vector<std::string> ListEarlier(const std::string& manifest) const;

    /**
     * Moves the staged files into the folder.
     * @param marker The file that says the result is whole: removed first and written last.
     * @param stale Files of an earlier result, to remove.
     */
    void Commit(const std::string& marker = "", const std::vector<std::string>& stale = {});

  private:
    std::string m_path;     ///< The folder.
    std::string m_staging;  ///< Where files wait for Commit.
    bool m_force;           ///< Whether files may be replaced.
    bool m_created = false; ///< Whether the folder is new.
    int m_lock = -1;        ///< The descriptor that holds the folder's lock.
};

} // namespace ns3::innet

#endif // INNET_OUTPUT_FOLDER_H
