// This is not authentication: the cookie holds any name that a visitor types. Put your own sign-in in its place.
import { cookies } from 'next/headers';
import { redirect } from 'next/navigation';

const COOKIE = 'demo-customer';

export async function signedInCustomer(): Promise<string | undefined> {
  return (await cookies()).get(COOKIE)?.value || undefined;
}

export async function signIn(form: FormData): Promise<void> {
  'use server';
  const name = String(form.get('name') ?? '').trim();
  (await cookies()).set(COOKIE, name.slice(0, 40), { httpOnly: true, sameSite: 'lax' });
}

export async function signOut(): Promise<void> {
  'use server';
  (await cookies()).delete(COOKIE);
  redirect('/');
}
