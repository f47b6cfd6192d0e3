import { Decimal } from 'onrecord';
import { paidTo } from './bank';

export interface Order {
  orderId: string;
  item: string;
  price: string;
  refundable: boolean;
  /** The part of the price that has not been paid back. */
  balance: string;
}

const ORDERS = [
  { orderId: 'A-1042', item: 'headphones', price: '89.90', refundable: true },
  { orderId: 'A-1057', item: 'lamp', price: '34.50', refundable: true },
  { orderId: 'A-1063', item: 'gift card', price: '25.00', refundable: false },
];

/** Every customer has bought the same three things. */
export function ordersOf(customer: string): Order[] {
  const paid = paidTo(customer);
  return ORDERS.map((order) => {
    const amounts = paid.filter(({ orderId }) => orderId === order.orderId).map(({ amount }) => amount);
    return { ...order, balance: new Decimal(order.price).minus(Decimal.sum(0, ...amounts)).toFixed(2) };
  });
}
