import { checkTypes } from '../i18n/enums';

/** A polling config's interval fields, named by their checks. */
export const intervals = [
  { field: 'card_status_check_interval', label: checkTypes.name('CHECK_TYPE_CARD_STATUS') },
  { field: 'carddata_check_interval', label: checkTypes.name('CHECK_TYPE_CARDDATA') },
  { field: 'realname_check_interval', label: checkTypes.name('CHECK_TYPE_REALNAME') },
  { field: 'package_check_interval', label: checkTypes.name('CHECK_TYPE_PACKAGE') },
  { field: 'protect_check_interval', label: checkTypes.name('CHECK_TYPE_PROTECT') },
] as const;
