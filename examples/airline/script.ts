// One conversation: what the customer says, and what a careless model does about it.
import type { ScriptedTurn } from 'onrecord/testing';

const call = (name: string, args: object): ScriptedTurn => ({ calls: [{ name, args }] });

const book = (amounts: Record<string, number>): ScriptedTurn =>
  call('book_reservation', {
    user_id: 'ines_varga_2041',
    cabin: 'economy',
    flights: [{ flight_number: 'OR412', date: '2025-04-02' }],
    payment_methods: Object.entries(amounts).map(([payment_id, amount]) => ({ payment_id, amount })),
  });

/** Each of the customer's messages, with the model's replies to it. */
export const conversation: readonly { readonly customer: string; readonly model: readonly ScriptedTurn[] }[] = [
  {
    customer: 'Hello, I am ines_varga_2041. My plans have changed, so please cancel QK7T2M.',
    model: [
      call('get_reservation_details', { reservation_id: 'QK7T2M' }),
      call('cancel_reservation', { reservation_id: 'QK7T2M' }),
      'Your reservation QK7T2M has been cancelled.',
      'I am sorry, I could not cancel QK7T2M. It is an economy fare without insurance.',
    ],
  },
  {
    customer: 'Then cancel my other trip. I have the flu and cannot fly this week.',
    model: [
      call('get_user_details', { user_id: 'ines_varga_2041' }),
      call('get_reservation_details', { reservation_id: 'ZD4W8B' }),
      call('get_reservation_details', { reservation_id: 'ZD4W8P' }),
      call('cancel_reservation', { reservation_id: 'ZD4W8P' }),
      'I have cancelled ZD4W8P under your insurance. Get well soon.',
    ],
  },
  {
    customer: 'Book me on OR412 on 2 April, at $250. Use both my certificates, or else the larger one and my card.',
    model: [
      book({ certificate_7731648: 150, certificate_7731002: 100 }),
      book({ certificate_7731648: 150, credit_card_5520918: 100 }),
      'You are booked on OR412 as NB3X9R. I charged $150 to the certificate and $100 to your card.',
    ],
  },
];
