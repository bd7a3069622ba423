const KEY = "horde.token";
let notify: (reason?: string) => void = () => {};

/** The token lasts as long as the tab. */
export const session = {
  token: (): string | null => sessionStorage.getItem(KEY),

  /** Moves the link's token out of the address, where it would be copied and kept in the history. */
  open(onChange: typeof notify): void {
    notify = onChange;
    const address = new URL(location.href);
    const token = address.searchParams.get("token");
    if (token) sessionStorage.setItem(KEY, token);
    address.searchParams.delete("token");
    history.replaceState(null, "", address);
    notify();
  },

  begin(token: string): void {
    sessionStorage.setItem(KEY, token);
    notify();
  },

  end(reason?: string): void {
    sessionStorage.removeItem(KEY);
    notify(reason);
  },
};
