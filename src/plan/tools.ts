/** The tools that need no settings, each with its arguments. A list gives the spellings of one; `?` marks an optional one. */
export const CODE_TOOLS = {
  read_file: [["path"]],
  write_file: [["path"], ["content"]],
  edit_file: [
    ["path"],
    ["old_string", "old_text", "old"],
    ["new_string", "new_text", "new"],
    ["replace_all?"],
  ],
  list_files: [["path?"], ["pattern?"]],
  grep: [["pattern"], ["path?"]],
  run_command: [["command", "cmd"]],
} satisfies Record<string, string[][]>;

export type CodeTool = keyof typeof CODE_TOOLS;

export const isCodeTool = (name: string): name is CodeTool => Object.hasOwn(CODE_TOOLS, name);
