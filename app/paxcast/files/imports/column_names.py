"""The usual English, GDS, Chinese and European names of each field's column, the likeliest first.

Names are compared without case, accents, spaces or punctuation. Those after a bar are vaguer: they give way to the
ones before it, and count only if some of the column's values fit. A name that could head people's names, such as
"passenger", is not here, so that such a column is never stored by accident. A field with no names is
read only from a column that the user maps to it.
"""

from paxcast.files.imports.schemas import Kind
from paxcast_models.passenger.columns import FEATURES

_SERIES = {
    "service": """service train_no train_number train train_code train_id station_train_code flight_no flight_number
        flight flt_no flt_nbr flt_num flt flight_nbr flight_num flight_code flight_id service_no service_number
        service_id service_code marketing_flt_nbr marketing_flight_nbr 车次 车次号 列车车次 航班号 航班 班次 zug
        zugnummer zug_nr flug flugnummer numero_train numero_de_train n_train vol treno tren vuelo trein train_nbr
        train_num flight_designator 列车号 车次编号 航班编号 | operating_flt_nbr train_name sailing series hotel""",
    "origin": """origin orig org from origin_station origin_airport origin_code origin_city from_station
        from_station_name departure_station departure_airport dep_station dep_airport dep_stn dep_port dep_city
        board_point brd_pt service_start_city origin_station_name 发站 出发站 上车站 乘车站 出发地 始发地 起点
        出发机场 起飞机场 始发机场 出发城市 von abfahrtsbahnhof startbahnhof origine gare_de_depart gare_origine
        origen | 始发站 起点站""",
    "destination": """destination dest dst to destination_station destination_airport destination_code
        destination_city to_station to_station_name arrival_station arrival_airport arr_station arr_airport arr_stn
        arr_port arr_city off_point off_pt service_end_city destination_station_name 到站 到达站 下车站 目的站
        目的地 到达地 终点 到达机场 降落机场 目的机场 到达城市 nach zielbahnhof ziel gare_d_arrivee gare_destination
        destinazione destino | 终到站 终点站""",
    "route": """route origin_destination od o&d ond city_pair 航线 航段 区间 strecke relation | market sector leg""",
    "cabin": """cabin cabin_class cabin_code cabin_name seat_class seat_type seat_type_name travel_class
        class_of_travel compartment cmp 席别 席别名称 座席 坐席 座位类型 座位等级 舱等 舱位等级 物理舱位 wagenklasse
        | class class_of_service 舱位 klasse classe clase""",
}
_FARE_CLASS = """fare_class booking_class rbd booking_code fare_bucket bucket price_class bkg_class 订座舱位 子舱位
    buchungsklasse classe_tarifaire"""
_DEPARTURE = """departure_date dep_date dep_dt dept_date dept_dt dptr_date dptr_dt depart_date departure_dt
    departure_day date_of_departure flight_date flt_date flt_dt travel_date date_of_travel trip_date journey_date
    date_of_journey train_date service_date service_start_date departure_datetime departure_date_time dep_datetime
    scheduled_departure 发车日期 乘车日期 出发日期 起飞日期 航班日期 乘机日期 开车日期 始发日期 出行日期 旅行日期
    reisedatum reisetag abfahrtsdatum verkehrstag abflugdatum date_de_depart date_depart date_de_voyage
    data_partenza data_di_partenza fecha_de_salida fecha_salida vertrekdatum | departure departs abfahrt depart date
    日期 datum fecha departure_time 发车时间 开车时间 起飞时间 出发时间 乘车时间 check_in_date arrival_date"""
_BOOKED = """booking_date book_date booked_date booked_on booked_at bkg_date bkg_dt booking_dt date_of_booking
    reservation_date date_of_purchase date_of_sale sale_date sales_date purchase_date order_date booking_datetime
    pnr_create_date 订票日期 购票日期 售票日期 预订日期 订座日期 销售日期 buchungsdatum kaufdatum verkaufsdatum
    date_de_reservation date_de_vente date_d_achat"""
_ISSUED = """issue_date date_of_issue ticket_issue_date ticketing_date booking_time 出票日期 购票时间 售票时间
    订票时间 预订时间 下单时间 出票时间"""
_REFUNDED = """refunded is_refunded refund_flag refunded_flag is_cancelled is_canceled cancelled_flag cancel_flag
    refund_request refund_requested voided is_void void_flag 是否退票 退票标志 退票标识 是否取消"""
_CANCELLED = """cancelled_date canceled_date cancellation_date cancel_date cancelled_on canceled_on cancelled_at
    canceled_at date_cancelled date_of_cancellation cancel_dt cxl_date cxl_dt cncl_dt refund_date refunded_date
    refunded_on refunded_at void_date cancel_time cancellation_time cancellation_datetime refund_time 退票日期
    取消日期 退票时间 取消时间 stornodatum stornierungsdatum storniert_am date_d_annulation date_annulation |
    cancellation cancelled canceled"""
_STATUS = """status coupon_status ticket_status trip_status booking_status reservation_status cpn_status tkt_status
    客票状态 车票状态 票联状态 订单状态 状态 statut coupon_status_code cpn_sts 票状态"""
_PASSENGER = """passenger_id pax_id passenger_no passenger_number member_id member_no member_number
    membership_number membership_no frequent_flyer_number frequent_flyer_no frequent_flyer_id frequent_flyer
    frequent_traveler_nbr frequent_traveler_number frequent_traveller_number ffp ffp_no ffp_number ffp_id ff_no
    ff_number ffn fqtv fqtv_number loyalty_id loyalty_number loyalty_no loyalty_card loyalty_card_number
    loyalty_card_no loyalty_member_id membership_id member_nbr member_num ffp_nbr ff_id ff_nbr ff_num
    frequent_flyer_nbr fqtv_no customer_nbr cust_no passenger_code 会员账号 常旅客编号 常旅客号码 customer_id
    customer_no customer_number cust_id client_id traveller_id traveler_id user_id 会员卡号 会员号 会员编号 会员id
    常旅客号 常旅客卡号 常客卡号 常客号 旅客编号 旅客id 乘客编号 乘客id 客户编号 客户号 客户id 用户id 卡号 证件号码
    证件号 身份证号 身份证号码 kundennummer kunden_nr kunden_id mitgliedsnummer numero_client id_client"""
_CAPACITY = """capacity cap seat_capacity cabin_capacity physical_capacity total_seats seats_offered seats_total
    座位总数 列车定员 定员 总座位数 运力 容量 kapazitat sitzplatze capacite capacidad"""
_TICKET = """ticket_number ticket_no ticket_nbr ticket_num ticket_id tkt_no tkt_nbr tkt_number document_number doc_nbr
    primary_doc_nbr 票号 客票号 电子客票号 车票号 ticketnummer numero_de_billet"""
_CURRENCY = "currency currency_code ccy curr cur fare_currency base_fare_curr_code 币种 货币 wahrung devise moneda"

_CUMULATIVE = """cumulative_sales cum_sales cumulative_bookings cum_bookings cum_bkgs cumulative_sold cum_sold
    cumulative_seats cumulative_seats_sold cumulative_tickets cumulative_tickets_sold cumulative sales_to_date
    sold_to_date bookings_to_date bookings_on_hand on_hand on_the_books otb 累计售票量 累计售票数 累计售票
    累计售票张数 累计销量 累计销售量 累计订座 累计订座数 累计订票量 累计预订量 已售 已售票数 已售座位数
    kumulierte_verkaufe verkaufe_kumuliert buchungen_kumuliert ventes_cumulees cumulative_sold_seats cum_tickets
    cum_pax cumulative_pax cumulative_passengers cumul_sales cum_seats_sold cum_seats 累计售出 累计售出票数
    累计订票数 累计旅客数 累计订座人数"""

NAMES: dict[Kind, dict[str, str]] = {
    Kind.SALES: {
        **_SERIES,
        "fare_class": _FARE_CLASS,
        "departure_date": _DEPARTURE,
        "days_before": """days_before days_before_departure days_prior days_prior_to_departure days_to_departure
            days_to_dep days_to_go days_out days_ahead days_in_advance days_until_departure days_from_departure
            days_before_dep days_before_flight days_to_flight day_before lead dbf 距离发车天数 距离起飞天数
            距出发天数 提前购票天数 提前日 days_left advance_days lead_days lead_time dbd dtd ndo 提前天数
            距发车天数 距起飞天数 发车前天数 起飞前天数 提前期 预售天数 tage_vor_abfahrt vorlauftage
            jours_avant_depart""",
        "snapshot_date": f"""snapshot_date snapshot snapshot_dt snap_date snapshot_time as_of as_of_date
            capture_date extract_date observation_date observed_on report_date reading_date dcp_date data_date
            快照日期 统计日期 采集日期 数据日期 观测日期 stichtag | {_BOOKED} date 日期""",
        "cumulative_sales": f"""{_CUMULATIVE} | seats_sold tickets_sold sold_seats sold total_sold total_bookings
            net_bookings bookings booked booked_seats seats_booked bkd bkgs pax passengers tickets 售票量 售票数
            售票张数 订座数 销量 verkauft buchungen | sales net_sales ventes""",
        "capacity": f"{_CAPACITY} 座位数 | 可售座位数",
        "seats_left": "seats_left",
        "fare": "| fare price current_fare current_price selling_fare ticket_price 票价 价格 fahrpreis preis prix",
        "cumulative_revenue": """cumulative_revenue cum_revenue cum_rev revenue_to_date revenue_on_hand 累计收入
            累计票款 kumulierter_umsatz""",
        "closed": "| closed is_closed closed_flag class_closed 是否关闭 geschlossen",
        "currency": f"| {_CURRENCY}",
        "carrier": "",
        "departure_time": "",
    },
    Kind.BOOKINGS: {
        **_SERIES,
        "fare_class": _FARE_CLASS,
        "departure_date": _DEPARTURE,
        "booking_date": f"{_BOOKED} | {_ISSUED} booked created created_at created_date creation_date",
        "cancelled_date": _CANCELLED,
        "seats": """seats party_size party seats_booked seats_sold booked_seats tickets_sold number_of_tickets
            ticket_count num_tickets n_seats n_pax nb_pax travellers travelers pax pax_count passengers
            passenger_count number_in_party nip number_of_seats num_seats no_of_seats seat_count
            number_of_passengers num_passengers num_pax no_of_pax group_size tickets quantity qty 张数 票数 人数
            售票张数 购票张数 旅客人数 数量 anzahl personen platze places | 座位数""",
        "status": _STATUS,
        "refunded": f"{_REFUNDED} | cancellation cancelled canceled refund",
        "days_before": "days_before lead_time lead_days booking_lead_time days_in_advance advance_days 提前购票天数",
        "fare": "| fare price ticket_price unit_price fare_paid price_paid seat_price 票价 单价 fahrpreis preis prix",
        "party_fare": "party_fare",
        "currency": f"| {_CURRENCY}",
        "capacity": _CAPACITY,
        "ticket_number": _TICKET,
        "carrier": "",
        "departure_time": "",
    },
    Kind.TRIPS: {
        "passenger_id": _PASSENGER,
        "trip_id": "trip_id coupon_id 行程编号 行程id",
        "ticket_number": f"{_TICKET} ticket tkt",
        "coupon_number": """coupon_number coupon_no coupon_nbr coupon_seq_nbr coupon cpn cpn_no cpn_nbr 票联号 票联
            航段序号""",
        "departure_date": _DEPARTURE,
        "departure_time": """departure_time dep_time dep_tm dept_time dptr_time dptr_tm depart_time
            service_start_time std 起飞时间 起飞时刻 发车时间 开车时间 出发时间 乘车时间 时间 abfahrtszeit
            abflugzeit uhrzeit heure_de_depart heure_depart heure | time flight_time""",
        **_SERIES,
        "cabin": f"{_SERIES['cabin']} {_FARE_CLASS}",
        "fare": """fare fare_paid fare_amount fare_amt coupon_fare coupon_value coupon_amount segment_fare
            prorated_fare paid_fare net_fare base_fare base_fare_amt base_fare_amount ticket_price price price_paid
            amount_paid paid_amount ticket_fare amount revenue total_fare total_price 票价 实付票价 实收票价 票面价
            票款 实付金额 金额 价格 fahrpreis preis betrag prix montant prezzo importo precio importe""",
        "ticket_total": """ticket_total ticket_total_amount ticket_total_fare ticket_total_amt ticket_total_price
            ticket_total_value total_ticket_value tkt_total_amt ticket_fare ticket_price tkt_amt tkt_fare total_paid
            total_ticket_fare total_ticket_amount total_ticket_price ticket_amount ticket_value tkt_total
            total_doc_amt document_total total_fare total_fare_amt total_amount total_price total 客票总价 客票总额
            票面总价 总票价 总金额 总价 gesamtpreis""",
        "currency": _CURRENCY,
        "discount_percent": "discount_percent discount% discount_pct discount_percentage 折扣%",
        "discount": "discount discount_rate discount_factor disc fare_ratio 折扣 折扣率 折扣系数",
        "discount_off": "discount_off percent_off pct_off %_off",
        "birth_year": """birth_year year_of_birth yob birth_date date_of_birth dob birthday born pax_birth_date
            出生年份 出生年 出生日期 出生年月 生日 geburtsjahr geburtsdatum annee_de_naissance date_de_naissance""",
        "booking_date": f"{_BOOKED} | {_ISSUED}",
        "status": f"{_STATUS} transaction_type trnc 交易类型 售退标志",
        "refunded": f"{_REFUNDED} {_CANCELLED}",
        "refund_amount": "",
        "no_show": "no_show is_no_show no_show_flag no_show_ind no_showed did_not_travel 是否误机 误机",
    },
    Kind.TIMETABLE: {
        "service": _SERIES["service"],
        "departure_date": f"""first_date departure_from from_date date_from start_date valid_from effective_from
            effective_date first_departure period_from 开始日期 生效日期 gultig_ab {_DEPARTURE} from start first""",
        "last_date": """last_date departure_to to_date date_to end_date valid_to valid_until effective_to
            discontinue_date last_departure period_to 结束日期 截止日期 gultig_bis | to until end last""",
        "weekdays": """weekdays days_of_week days_of_operation operating_days dow 班期 开行日 verkehrstage | days
            frequency weekday runs days_run running_days""",
        "cabin": _SERIES["cabin"],
        "stops": "stops stations calling_points calling_pattern routing itinerary 经停站 停靠站 laufweg | route",
        "capacity": f"{_CAPACITY} | seats 座位数",
        "status": "status service_status flight_status train_status 状态 statut",
        "continues": "continues previous_service former_service previous_number old_number replaces 原车次 原航班号",
        "frat5": "frat5",
        "cancelled": "| cancelled canceled is_cancelled is_canceled cancelled_flag cancel_flag cxl 是否取消 是否停运",
        "carrier": "",
    },
    Kind.FEATURES: {
        "passenger_id": _PASSENGER,
        "as_of": "as_of as_of_date load_time snapshot_date extract_date observation_date 统计日期 stichtag | date",
        **{name: name for name in FEATURES},
        "days_since_last_trip": "days_since_last_trip days_since_last_flight last_to_end recency_days recency",
        "trips": "trips flight_count trip_count flights 飞行次数 乘车次数 | frequency",
        "spend": "spend total_spend monetary 消费金额",
        "recent_spend": "recent_spend sum_yr_2",
        "earlier_spend": "earlier_spend sum_yr_1",
        "age": "age 年龄",
        "mean_discount": "mean_discount avg_discount average_discount 平均折扣率",
    },
}
