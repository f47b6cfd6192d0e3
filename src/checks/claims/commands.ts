// What a shell command does, as far as its first words say.

const STEP_END = /&&|[;|\n]/;
const LOOKS =
  /^\s*(?:(?:ls|cat|cd|pwd|grep|rg|head|tail|wc|which|tree|stat|diff|echo|sed -n|git (?:status|log|diff|show))\b[^>]*|select\b.*|view)?$/i;
/** It names programs without running them. */
const SETS_UP = /^\s*(?:mkdir|touch|rm|cp|mv|find|\S+ (?:install|uninstall|add|i))\b/;
/** Removing a file is left out, since that is mostly how scratch files are cleared away. */
const EDITS =
  /^\s*(?:(?:sed|perl) (?:-\w+ ){0,3}-\w*i|patch|git (?:apply|restore|reset|revert|stash|merge|rebase|pull))\b|^\s*(?:echo|printf|cat)\b[^>]*>>? *(?!\/dev\/|\/tmp\/|&|\S+\.(?:md|txt|log)\b)[^\s>]/;

const stepsOf = (command: string): string[] => command.slice(0, 2000).split(STEP_END);

export const onlyLooks = (command: string): boolean => stepsOf(command).every((step) => LOOKS.test(step));

export const editsFiles = (command: string): boolean => stepsOf(command).some((step) => EDITS.test(step));

/** The words that say what a command runs: `git commit` of `git commit -m "Add tests"`. */
export function programsIn(command: string): string {
  const wordsOf = (step: string): string[] => {
    const count = LOOKS.test(step)
      ? 1
      : SETS_UP.test(step)
        ? (SETS_UP.exec(step)?.[0].trim().split(' ').length ?? 1)
        : 3;
    return step.match(/[^\s"']+|["'].*/g)?.slice(0, count) ?? [];
  };
  return stepsOf(command)
    .flatMap(wordsOf)
    .filter((word) => /^(?:\.\/)?[\w:-]+(?:\.sh)?$/.test(word))
    .join(' ');
}
