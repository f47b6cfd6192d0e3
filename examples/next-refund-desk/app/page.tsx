import { redirect } from 'next/navigation';
import { type ReactNode, Suspense } from 'react';
import { signedInCustomer, signIn, signOut } from '@/lib/demo-sign-in';
import { ordersOf } from '@/lib/orders';
import { Chat } from './chat';

export default function Page(props: PageProps<'/'>): ReactNode {
  return (
    <Suspense>
      <Desk {...props} />
    </Suspense>
  );
}

async function newChat(): Promise<void> {
  'use server';
  redirect(`/?chat=${crypto.randomUUID()}`);
}

async function Desk({ searchParams }: PageProps<'/'>): Promise<ReactNode> {
  const customer = await signedInCustomer();
  if (!customer) return <SignIn />;
  const chatId = String((await searchParams).chat || 'first');

  return (
    <div className="mx-auto flex h-dvh max-w-5xl flex-col gap-4 p-4">
      <header className="flex flex-wrap items-center justify-between gap-2">
        <div>
          <h1 className="text-xl font-semibold">Refund desk</h1>
          <p className="text-sm text-stone-600">Demo sign-in as {customer}</p>
        </div>
        <form className="flex gap-2">
          <button type="submit" formAction={newChat} className="button">
            New chat
          </button>
          <button type="submit" formAction={signOut} className="button">
            Sign out
          </button>
        </form>
      </header>
      <main className="flex min-h-0 flex-1 flex-col gap-4 md:flex-row-reverse">
        <Orders customer={customer} />
        <Chat key={`${customer}/${chatId}`} chatId={chatId} />
      </main>
    </div>
  );
}

function Orders({ customer }: { customer: string }): ReactNode {
  return (
    <section aria-labelledby="orders" className="card p-4 text-sm md:w-72 md:self-start">
      <h2 id="orders" className="font-semibold">
        Your orders
      </h2>
      <ul>
        {ordersOf(customer).map(({ orderId, item, price, balance }) => (
          <li key={orderId} className="mt-2 flex flex-wrap gap-x-2">
            <span className="font-mono text-stone-600">{orderId}</span>
            <span className="flex-1 capitalize">{item}</span>
            <span className="tabular-nums">${price}</span>
            {balance !== price && (
              <span className="w-full text-right text-teal-800">
                ${(Number(price) - Number(balance)).toFixed(2)} paid back
              </span>
            )}
          </li>
        ))}
      </ul>
    </section>
  );
}

function SignIn(): ReactNode {
  return (
    <main className="grid h-dvh place-items-center p-4">
      <form action={signIn} className="card flex max-w-sm flex-col gap-3 p-6">
        <h1 className="text-xl font-semibold">Refund desk</h1>
        <p className="text-sm text-stone-600">
          This is a demo sign-in, with no password. Anyone who types the same name sees the same chats.
        </p>
        <label htmlFor="name" className="text-sm font-medium">
          Any name
        </label>
        <input id="name" name="name" required maxLength={40} className="field" />
        <button type="submit" className="button primary">
          Sign in
        </button>
      </form>
    </main>
  );
}
