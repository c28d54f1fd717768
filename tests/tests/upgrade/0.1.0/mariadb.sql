/*M!999999\- enable the sandbox mode */ 
-- MariaDB dump 10.19  Distrib 10.11.19-MariaDB, for debian-linux-gnu (x86_64)
--
-- Host: 127.0.0.1    Database: db1
-- ------------------------------------------------------
-- Server version	10.11.19-MariaDB-0+deb12u1

/*!40101 SET @OLD_CHARACTER_SET_CLIENT=@@CHARACTER_SET_CLIENT */;
/*!40101 SET @OLD_CHARACTER_SET_RESULTS=@@CHARACTER_SET_RESULTS */;
/*!40101 SET @OLD_COLLATION_CONNECTION=@@COLLATION_CONNECTION */;
/*!40101 SET NAMES utf8mb4 */;
/*!40103 SET @OLD_TIME_ZONE=@@TIME_ZONE */;
/*!40103 SET TIME_ZONE='+00:00' */;
/*!40014 SET @OLD_UNIQUE_CHECKS=@@UNIQUE_CHECKS, UNIQUE_CHECKS=0 */;
/*!40014 SET @OLD_FOREIGN_KEY_CHECKS=@@FOREIGN_KEY_CHECKS, FOREIGN_KEY_CHECKS=0 */;
/*!40101 SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='NO_AUTO_VALUE_ON_ZERO' */;
/*!40111 SET @OLD_SQL_NOTES=@@SQL_NOTES, SQL_NOTES=0 */;

--
-- Table structure for table `invoice`
--

DROP TABLE IF EXISTS `invoice`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `invoice` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `number` varchar(20) DEFAULT NULL,
  `tenant` int(11) DEFAULT 1,
  `issued` date DEFAULT '2027-01-02',
  `status` varchar(20) DEFAULT 'posted',
  PRIMARY KEY (`id`),
  UNIQUE KEY `one_each` (`tenant`,`number`)
) ENGINE=InnoDB AUTO_INCREMENT=7 DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `invoice`
--

LOCK TABLES `invoice` WRITE;
/*!40000 ALTER TABLE `invoice` DISABLE KEYS */;
INSERT INTO `invoice` VALUES
(1,NULL,1,'2027-01-02','posted'),
(2,'INV-2027-0001',3,'2027-01-02','posted'),
(3,'INV-2027-0001',1,'2027-01-02','posted'),
(4,NULL,1,'2027-01-02','draft'),
(5,'INV-2027-0001',2,'2027-01-02','posted'),
(6,'INV-2027-0002',2,'2027-01-02','posted');
/*!40000 ALTER TABLE `invoice` ENABLE KEYS */;
UNLOCK TABLES;
/*!50003 SET @saved_cs_client      = @@character_set_client */ ;
/*!50003 SET @saved_cs_results     = @@character_set_results */ ;
/*!50003 SET @saved_col_connection = @@collation_connection */ ;
/*!50003 SET character_set_client  = utf8mb4 */ ;
/*!50003 SET character_set_results = utf8mb4 */ ;
/*!50003 SET collation_connection  = utf8mb4_bin */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION' */ ;
DELIMITER ;;
/*!50003 CREATE*/ /*!50017 DEFINER=`root`@`localhost`*/ /*!50003 TRIGGER serialno_2f4d550d94fd54b4_e3b0_insert BEFORE insert ON `invoice` FOR EACH ROW BEGIN
IF IFNULL(NEW.`number`, '') = '' THEN
IF (SELECT (status = 'posted'
) FROM (SELECT 1 AS serialno_row, NEW.`status` AS `status`) AS `invoice`) THEN
IF NEW.`tenant` IS NULL THEN CALL serialno_fail('22004', 'cannot number a row in which ? is null. Give it a value.', 'invoice.tenant'); END IF;
IF NEW.`issued` IS NULL THEN CALL serialno_fail('22004', 'cannot number a row in which ? is null. Give it a value.', 'invoice.issued'); END IF;
SET NEW.`number` = next_number('invoice', CAST(NEW.`tenant` + 0 AS CHAR), CAST(NEW.`issued` AS CHAR));
END IF;
END IF;
END 
*/;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET character_set_client  = @saved_cs_client */ ;
/*!50003 SET character_set_results = @saved_cs_results */ ;
/*!50003 SET collation_connection  = @saved_col_connection */ ;
/*!50003 SET @saved_cs_client      = @@character_set_client */ ;
/*!50003 SET @saved_cs_results     = @@character_set_results */ ;
/*!50003 SET @saved_col_connection = @@collation_connection */ ;
/*!50003 SET character_set_client  = utf8mb4 */ ;
/*!50003 SET character_set_results = utf8mb4 */ ;
/*!50003 SET collation_connection  = utf8mb4_bin */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION' */ ;
DELIMITER ;;
/*!50003 CREATE*/ /*!50017 DEFINER=`root`@`localhost`*/ /*!50003 TRIGGER serialno_2f4d550d94fd54b4_e3b0_update BEFORE update ON `invoice` FOR EACH ROW BEGIN
IF IFNULL(OLD.`number`, '') = '' THEN
IF IFNULL(NEW.`number`, '') = '' THEN
IF (SELECT (status = 'posted'
) FROM (SELECT 1 AS serialno_row, NEW.`status` AS `status`) AS `invoice`) THEN
IF NEW.`tenant` IS NULL THEN CALL serialno_fail('22004', 'cannot number a row in which ? is null. Give it a value.', 'invoice.tenant'); END IF;
IF NEW.`issued` IS NULL THEN CALL serialno_fail('22004', 'cannot number a row in which ? is null. Give it a value.', 'invoice.issued'); END IF;
SET NEW.`number` = next_number('invoice', CAST(NEW.`tenant` + 0 AS CHAR), CAST(NEW.`issued` AS CHAR));
END IF;
END IF;
ELSEIF IFNULL(NEW.`number`, '') = '' THEN SET NEW.`number` = OLD.`number`;
ELSEIF CAST(NEW.`number` AS BINARY) <> CAST(OLD.`number` AS BINARY) THEN CALL serialno_fail('22023', 'the number in ? cannot change. Leave it as it is.', 'invoice.number');
END IF;
END 
*/;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET character_set_client  = @saved_cs_client */ ;
/*!50003 SET character_set_results = @saved_cs_results */ ;
/*!50003 SET collation_connection  = @saved_col_connection */ ;

--
-- Table structure for table `lone`
--

DROP TABLE IF EXISTS `lone`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `lone` (
  `tenant` int(11) DEFAULT NULL,
  `no` int(11) DEFAULT NULL,
  UNIQUE KEY `no` (`no`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `lone`
--

LOCK TABLES `lone` WRITE;
/*!40000 ALTER TABLE `lone` DISABLE KEYS */;
INSERT INTO `lone` VALUES
(1,1);
/*!40000 ALTER TABLE `lone` ENABLE KEYS */;
UNLOCK TABLES;
/*!50003 SET @saved_cs_client      = @@character_set_client */ ;
/*!50003 SET @saved_cs_results     = @@character_set_results */ ;
/*!50003 SET @saved_col_connection = @@collation_connection */ ;
/*!50003 SET character_set_client  = utf8mb4 */ ;
/*!50003 SET character_set_results = utf8mb4 */ ;
/*!50003 SET collation_connection  = utf8mb4_bin */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION' */ ;
DELIMITER ;;
/*!50003 CREATE*/ /*!50017 DEFINER=`root`@`localhost`*/ /*!50003 TRIGGER serialno_5f141b40f1387bfc_e3b0_insert BEFORE insert ON `lone` FOR EACH ROW BEGIN
IF IFNULL(NEW.`no`, 0) = 0 THEN
IF NEW.`tenant` IS NULL THEN CALL serialno_fail('22004', 'cannot number a row in which ? is null. Give it a value.', 'lone.tenant'); END IF;
BEGIN
DECLARE v_number, v_width, v_year_starts BIGINT;
DECLARE v_day DATE;
DECLARE v_template TEXT CHARACTER SET utf8mb4;
CALL serialno_document('lone', CAST(NEW.`tenant` + 0 AS CHAR), serialno_today('lone'), v_number, v_day, v_template, v_width, v_year_starts);
SET NEW.`no` = v_number;
END;
END IF;
END 
*/;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET character_set_client  = @saved_cs_client */ ;
/*!50003 SET character_set_results = @saved_cs_results */ ;
/*!50003 SET collation_connection  = @saved_col_connection */ ;
/*!50003 SET @saved_cs_client      = @@character_set_client */ ;
/*!50003 SET @saved_cs_results     = @@character_set_results */ ;
/*!50003 SET @saved_col_connection = @@collation_connection */ ;
/*!50003 SET character_set_client  = utf8mb4 */ ;
/*!50003 SET character_set_results = utf8mb4 */ ;
/*!50003 SET collation_connection  = utf8mb4_bin */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION' */ ;
DELIMITER ;;
/*!50003 CREATE*/ /*!50017 DEFINER=`root`@`localhost`*/ /*!50003 TRIGGER serialno_5f141b40f1387bfc_e3b0_update BEFORE update ON `lone` FOR EACH ROW BEGIN
IF IFNULL(OLD.`no`, 0) = 0 THEN
IF IFNULL(NEW.`no`, 0) = 0 THEN
IF NEW.`tenant` IS NULL THEN CALL serialno_fail('22004', 'cannot number a row in which ? is null. Give it a value.', 'lone.tenant'); END IF;
BEGIN
DECLARE v_number, v_width, v_year_starts BIGINT;
DECLARE v_day DATE;
DECLARE v_template TEXT CHARACTER SET utf8mb4;
CALL serialno_document('lone', CAST(NEW.`tenant` + 0 AS CHAR), serialno_today('lone'), v_number, v_day, v_template, v_width, v_year_starts);
SET NEW.`no` = v_number;
END;
END IF;
ELSEIF IFNULL(NEW.`no`, 0) = 0 THEN SET NEW.`no` = OLD.`no`;
ELSEIF CAST(NEW.`no` AS BINARY) <> CAST(OLD.`no` AS BINARY) THEN CALL serialno_fail('22023', 'the number in ? cannot change. Leave it as it is.', 'lone.no');
END IF;
END 
*/;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET character_set_client  = @saved_cs_client */ ;
/*!50003 SET character_set_results = @saved_cs_results */ ;
/*!50003 SET collation_connection  = @saved_col_connection */ ;

--
-- Table structure for table `old_waybill`
--

DROP TABLE IF EXISTS `old_waybill`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `old_waybill` (
  `no` varchar(20) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `old_waybill`
--

LOCK TABLES `old_waybill` WRITE;
/*!40000 ALTER TABLE `old_waybill` DISABLE KEYS */;
INSERT INTO `old_waybill` VALUES
('home-40');
/*!40000 ALTER TABLE `old_waybill` ENABLE KEYS */;
UNLOCK TABLES;

--
-- Table structure for table `po`
--

DROP TABLE IF EXISTS `po`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `po` (
  `id` int(11) DEFAULT NULL,
  `no` varchar(20) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `po`
--

LOCK TABLES `po` WRITE;
/*!40000 ALTER TABLE `po` DISABLE KEYS */;
INSERT INTO `po` VALUES
(1,'PO-1'),
(2,'PUR/2');
/*!40000 ALTER TABLE `po` ENABLE KEYS */;
UNLOCK TABLES;
/*!50003 SET @saved_cs_client      = @@character_set_client */ ;
/*!50003 SET @saved_cs_results     = @@character_set_results */ ;
/*!50003 SET @saved_col_connection = @@collation_connection */ ;
/*!50003 SET character_set_client  = utf8mb4 */ ;
/*!50003 SET character_set_results = utf8mb4 */ ;
/*!50003 SET collation_connection  = utf8mb4_bin */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION' */ ;
DELIMITER ;;
/*!50003 CREATE*/ /*!50017 DEFINER=`root`@`localhost`*/ /*!50003 TRIGGER serialno_438914b02628d061_e3b0_insert BEFORE insert ON `po` FOR EACH ROW BEGIN
IF IFNULL(NEW.`no`, '') = '' THEN
SET NEW.`no` = next_number('po', '', serialno_today('po'));
END IF;
END 
*/;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET character_set_client  = @saved_cs_client */ ;
/*!50003 SET character_set_results = @saved_cs_results */ ;
/*!50003 SET collation_connection  = @saved_col_connection */ ;
/*!50003 SET @saved_cs_client      = @@character_set_client */ ;
/*!50003 SET @saved_cs_results     = @@character_set_results */ ;
/*!50003 SET @saved_col_connection = @@collation_connection */ ;
/*!50003 SET character_set_client  = utf8mb4 */ ;
/*!50003 SET character_set_results = utf8mb4 */ ;
/*!50003 SET collation_connection  = utf8mb4_bin */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION' */ ;
DELIMITER ;;
/*!50003 CREATE*/ /*!50017 DEFINER=`root`@`localhost`*/ /*!50003 TRIGGER serialno_438914b02628d061_e3b0_update BEFORE update ON `po` FOR EACH ROW BEGIN
IF IFNULL(OLD.`no`, '') = '' THEN
IF IFNULL(NEW.`no`, '') = '' THEN
SET NEW.`no` = next_number('po', '', serialno_today('po'));
END IF;
ELSEIF IFNULL(NEW.`no`, '') = '' THEN SET NEW.`no` = OLD.`no`;
ELSEIF CAST(NEW.`no` AS BINARY) <> CAST(OLD.`no` AS BINARY) THEN CALL serialno_fail('22023', 'the number in ? cannot change. Leave it as it is.', 'po.no');
END IF;
END 
*/;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET character_set_client  = @saved_cs_client */ ;
/*!50003 SET character_set_results = @saved_cs_results */ ;
/*!50003 SET collation_connection  = @saved_col_connection */ ;

--
-- Table structure for table `receipt`
--

DROP TABLE IF EXISTS `receipt`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `receipt` (
  `id` int(11) DEFAULT NULL,
  `no` varchar(20) DEFAULT NULL,
  UNIQUE KEY `no` (`no`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `receipt`
--

LOCK TABLES `receipt` WRITE;
/*!40000 ALTER TABLE `receipt` DISABLE KEYS */;
/*!40000 ALTER TABLE `receipt` ENABLE KEYS */;
UNLOCK TABLES;

--
-- Table structure for table `sequence`
--

DROP TABLE IF EXISTS `sequence`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `sequence` (
  `key` varchar(191) NOT NULL COMMENT 'series[:scope][:period], or any other text',
  `current_no` bigint(20) NOT NULL DEFAULT 0 COMMENT 'The last number issued',
  `step` bigint(20) NOT NULL DEFAULT 1 COMMENT 'What each call adds',
  PRIMARY KEY (`key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `sequence`
--

LOCK TABLES `sequence` WRITE;
/*!40000 ALTER TABLE `sequence` DISABLE KEYS */;
INSERT INTO `sequence` VALUES
('invoice:1:2027',1,1),
('invoice:2:2027',1,1),
('invoice:3:2027',1,1),
('lone:1',1,1),
('next_serial:FRS:202701',4,1),
('order',4,1),
('po',2,1),
('ring',1,1),
('shard',32,10),
('ticket',4,1),
('waybill:home',44,1);
/*!40000 ALTER TABLE `sequence` ENABLE KEYS */;
UNLOCK TABLES;

--
-- Table structure for table `serialno_history`
--

DROP TABLE IF EXISTS `serialno_history`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `serialno_history` (
  `version` int(11) NOT NULL,
  `name` varchar(255) NOT NULL,
  `applied_on` varchar(255) NOT NULL,
  `checksum` varchar(255) NOT NULL,
  PRIMARY KEY (`version`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin COMMENT='The migrations that serialno migrate has applied';
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `serialno_history`
--

LOCK TABLES `serialno_history` WRITE;
/*!40000 ALTER TABLE `serialno_history` DISABLE KEYS */;
INSERT INTO `serialno_history` VALUES
(1,'counters','2027-01-02T16:16:52.709523179Z','13558895262688140138'),
(2,'series','2027-01-02T16:16:52.709529902Z','3193454956231919882');
/*!40000 ALTER TABLE `serialno_history` ENABLE KEYS */;
UNLOCK TABLES;

--
-- Table structure for table `serialno_integers`
--

DROP TABLE IF EXISTS `serialno_integers`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `serialno_integers` (
  `i` int(11) NOT NULL,
  PRIMARY KEY (`i`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin COMMENT='0 to 999, from which next_sequences makes its rows';
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `serialno_integers`
--

LOCK TABLES `serialno_integers` WRITE;
/*!40000 ALTER TABLE `serialno_integers` DISABLE KEYS */;
INSERT INTO `serialno_integers` VALUES
(0),
(1),
(2),
(3),
(4),
(5),
(6),
(7),
(8),
(9),
(10),
(11),
(12),
(13),
(14),
(15),
(16),
(17),
(18),
(19),
(20),
(21),
(22),
(23),
(24),
(25),
(26),
(27),
(28),
(29),
(30),
(31),
(32),
(33),
(34),
(35),
(36),
(37),
(38),
(39),
(40),
(41),
(42),
(43),
(44),
(45),
(46),
(47),
(48),
(49),
(50),
(51),
(52),
(53),
(54),
(55),
(56),
(57),
(58),
(59),
(60),
(61),
(62),
(63),
(64),
(65),
(66),
(67),
(68),
(69),
(70),
(71),
(72),
(73),
(74),
(75),
(76),
(77),
(78),
(79),
(80),
(81),
(82),
(83),
(84),
(85),
(86),
(87),
(88),
(89),
(90),
(91),
(92),
(93),
(94),
(95),
(96),
(97),
(98),
(99),
(100),
(101),
(102),
(103),
(104),
(105),
(106),
(107),
(108),
(109),
(110),
(111),
(112),
(113),
(114),
(115),
(116),
(117),
(118),
(119),
(120),
(121),
(122),
(123),
(124),
(125),
(126),
(127),
(128),
(129),
(130),
(131),
(132),
(133),
(134),
(135),
(136),
(137),
(138),
(139),
(140),
(141),
(142),
(143),
(144),
(145),
(146),
(147),
(148),
(149),
(150),
(151),
(152),
(153),
(154),
(155),
(156),
(157),
(158),
(159),
(160),
(161),
(162),
(163),
(164),
(165),
(166),
(167),
(168),
(169),
(170),
(171),
(172),
(173),
(174),
(175),
(176),
(177),
(178),
(179),
(180),
(181),
(182),
(183),
(184),
(185),
(186),
(187),
(188),
(189),
(190),
(191),
(192),
(193),
(194),
(195),
(196),
(197),
(198),
(199),
(200),
(201),
(202),
(203),
(204),
(205),
(206),
(207),
(208),
(209),
(210),
(211),
(212),
(213),
(214),
(215),
(216),
(217),
(218),
(219),
(220),
(221),
(222),
(223),
(224),
(225),
(226),
(227),
(228),
(229),
(230),
(231),
(232),
(233),
(234),
(235),
(236),
(237),
(238),
(239),
(240),
(241),
(242),
(243),
(244),
(245),
(246),
(247),
(248),
(249),
(250),
(251),
(252),
(253),
(254),
(255),
(256),
(257),
(258),
(259),
(260),
(261),
(262),
(263),
(264),
(265),
(266),
(267),
(268),
(269),
(270),
(271),
(272),
(273),
(274),
(275),
(276),
(277),
(278),
(279),
(280),
(281),
(282),
(283),
(284),
(285),
(286),
(287),
(288),
(289),
(290),
(291),
(292),
(293),
(294),
(295),
(296),
(297),
(298),
(299),
(300),
(301),
(302),
(303),
(304),
(305),
(306),
(307),
(308),
(309),
(310),
(311),
(312),
(313),
(314),
(315),
(316),
(317),
(318),
(319),
(320),
(321),
(322),
(323),
(324),
(325),
(326),
(327),
(328),
(329),
(330),
(331),
(332),
(333),
(334),
(335),
(336),
(337),
(338),
(339),
(340),
(341),
(342),
(343),
(344),
(345),
(346),
(347),
(348),
(349),
(350),
(351),
(352),
(353),
(354),
(355),
(356),
(357),
(358),
(359),
(360),
(361),
(362),
(363),
(364),
(365),
(366),
(367),
(368),
(369),
(370),
(371),
(372),
(373),
(374),
(375),
(376),
(377),
(378),
(379),
(380),
(381),
(382),
(383),
(384),
(385),
(386),
(387),
(388),
(389),
(390),
(391),
(392),
(393),
(394),
(395),
(396),
(397),
(398),
(399),
(400),
(401),
(402),
(403),
(404),
(405),
(406),
(407),
(408),
(409),
(410),
(411),
(412),
(413),
(414),
(415),
(416),
(417),
(418),
(419),
(420),
(421),
(422),
(423),
(424),
(425),
(426),
(427),
(428),
(429),
(430),
(431),
(432),
(433),
(434),
(435),
(436),
(437),
(438),
(439),
(440),
(441),
(442),
(443),
(444),
(445),
(446),
(447),
(448),
(449),
(450),
(451),
(452),
(453),
(454),
(455),
(456),
(457),
(458),
(459),
(460),
(461),
(462),
(463),
(464),
(465),
(466),
(467),
(468),
(469),
(470),
(471),
(472),
(473),
(474),
(475),
(476),
(477),
(478),
(479),
(480),
(481),
(482),
(483),
(484),
(485),
(486),
(487),
(488),
(489),
(490),
(491),
(492),
(493),
(494),
(495),
(496),
(497),
(498),
(499),
(500),
(501),
(502),
(503),
(504),
(505),
(506),
(507),
(508),
(509),
(510),
(511),
(512),
(513),
(514),
(515),
(516),
(517),
(518),
(519),
(520),
(521),
(522),
(523),
(524),
(525),
(526),
(527),
(528),
(529),
(530),
(531),
(532),
(533),
(534),
(535),
(536),
(537),
(538),
(539),
(540),
(541),
(542),
(543),
(544),
(545),
(546),
(547),
(548),
(549),
(550),
(551),
(552),
(553),
(554),
(555),
(556),
(557),
(558),
(559),
(560),
(561),
(562),
(563),
(564),
(565),
(566),
(567),
(568),
(569),
(570),
(571),
(572),
(573),
(574),
(575),
(576),
(577),
(578),
(579),
(580),
(581),
(582),
(583),
(584),
(585),
(586),
(587),
(588),
(589),
(590),
(591),
(592),
(593),
(594),
(595),
(596),
(597),
(598),
(599),
(600),
(601),
(602),
(603),
(604),
(605),
(606),
(607),
(608),
(609),
(610),
(611),
(612),
(613),
(614),
(615),
(616),
(617),
(618),
(619),
(620),
(621),
(622),
(623),
(624),
(625),
(626),
(627),
(628),
(629),
(630),
(631),
(632),
(633),
(634),
(635),
(636),
(637),
(638),
(639),
(640),
(641),
(642),
(643),
(644),
(645),
(646),
(647),
(648),
(649),
(650),
(651),
(652),
(653),
(654),
(655),
(656),
(657),
(658),
(659),
(660),
(661),
(662),
(663),
(664),
(665),
(666),
(667),
(668),
(669),
(670),
(671),
(672),
(673),
(674),
(675),
(676),
(677),
(678),
(679),
(680),
(681),
(682),
(683),
(684),
(685),
(686),
(687),
(688),
(689),
(690),
(691),
(692),
(693),
(694),
(695),
(696),
(697),
(698),
(699),
(700),
(701),
(702),
(703),
(704),
(705),
(706),
(707),
(708),
(709),
(710),
(711),
(712),
(713),
(714),
(715),
(716),
(717),
(718),
(719),
(720),
(721),
(722),
(723),
(724),
(725),
(726),
(727),
(728),
(729),
(730),
(731),
(732),
(733),
(734),
(735),
(736),
(737),
(738),
(739),
(740),
(741),
(742),
(743),
(744),
(745),
(746),
(747),
(748),
(749),
(750),
(751),
(752),
(753),
(754),
(755),
(756),
(757),
(758),
(759),
(760),
(761),
(762),
(763),
(764),
(765),
(766),
(767),
(768),
(769),
(770),
(771),
(772),
(773),
(774),
(775),
(776),
(777),
(778),
(779),
(780),
(781),
(782),
(783),
(784),
(785),
(786),
(787),
(788),
(789),
(790),
(791),
(792),
(793),
(794),
(795),
(796),
(797),
(798),
(799),
(800),
(801),
(802),
(803),
(804),
(805),
(806),
(807),
(808),
(809),
(810),
(811),
(812),
(813),
(814),
(815),
(816),
(817),
(818),
(819),
(820),
(821),
(822),
(823),
(824),
(825),
(826),
(827),
(828),
(829),
(830),
(831),
(832),
(833),
(834),
(835),
(836),
(837),
(838),
(839),
(840),
(841),
(842),
(843),
(844),
(845),
(846),
(847),
(848),
(849),
(850),
(851),
(852),
(853),
(854),
(855),
(856),
(857),
(858),
(859),
(860),
(861),
(862),
(863),
(864),
(865),
(866),
(867),
(868),
(869),
(870),
(871),
(872),
(873),
(874),
(875),
(876),
(877),
(878),
(879),
(880),
(881),
(882),
(883),
(884),
(885),
(886),
(887),
(888),
(889),
(890),
(891),
(892),
(893),
(894),
(895),
(896),
(897),
(898),
(899),
(900),
(901),
(902),
(903),
(904),
(905),
(906),
(907),
(908),
(909),
(910),
(911),
(912),
(913),
(914),
(915),
(916),
(917),
(918),
(919),
(920),
(921),
(922),
(923),
(924),
(925),
(926),
(927),
(928),
(929),
(930),
(931),
(932),
(933),
(934),
(935),
(936),
(937),
(938),
(939),
(940),
(941),
(942),
(943),
(944),
(945),
(946),
(947),
(948),
(949),
(950),
(951),
(952),
(953),
(954),
(955),
(956),
(957),
(958),
(959),
(960),
(961),
(962),
(963),
(964),
(965),
(966),
(967),
(968),
(969),
(970),
(971),
(972),
(973),
(974),
(975),
(976),
(977),
(978),
(979),
(980),
(981),
(982),
(983),
(984),
(985),
(986),
(987),
(988),
(989),
(990),
(991),
(992),
(993),
(994),
(995),
(996),
(997),
(998),
(999);
/*!40000 ALTER TABLE `serialno_integers` ENABLE KEYS */;
UNLOCK TABLES;

--
-- Table structure for table `serialno_series`
--

DROP TABLE IF EXISTS `serialno_series`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `serialno_series` (
  `name` varchar(191) NOT NULL,
  `revision` bigint(20) NOT NULL DEFAULT 0 COMMENT 'Rises with each change. At 0 the row defines nothing, and is only there to be locked',
  `start_no` bigint(20) NOT NULL DEFAULT 1,
  `step` bigint(20) NOT NULL DEFAULT 1,
  `max_no` bigint(20) NOT NULL DEFAULT 999999 COMMENT '9223372036854775807 where there is no maximum',
  `cycles` tinyint(1) NOT NULL DEFAULT 1,
  `format` varchar(200) DEFAULT NULL,
  `resets` varchar(9) NOT NULL DEFAULT 'never',
  `time_zone` varchar(64) NOT NULL DEFAULT 'UTC',
  `year_starts` int(11) NOT NULL DEFAULT 1,
  `template` varchar(400) NOT NULL DEFAULT '~n' COMMENT 'The format, compiled for next_number',
  `width` int(11) NOT NULL DEFAULT 1 COMMENT 'The digits that a number is padded to',
  `past_formats` text DEFAULT NULL COMMENT 'A JSON array of the formats that printed earlier numbers',
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin COMMENT='Series, as written by serialno apply';
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `serialno_series`
--

LOCK TABLES `serialno_series` WRITE;
/*!40000 ALTER TABLE `serialno_series` DISABLE KEYS */;
INSERT INTO `serialno_series` VALUES
('invoice',1,1,1,9223372036854775807,0,'INV-{YYYY}-{n:4}','yearly','UTC',1,'INV-%Y-~n',4,'[]'),
('lone',1,1,1,9223372036854775807,0,NULL,'never','UTC',1,'~n',1,'[]'),
('next_serial',1,1,1,9223372036854775807,0,'{scope}-{YYYY}{MM}{n:4}','monthly','UTC',1,'~s-%Y%m~n',4,NULL),
('po',2,1,1,9223372036854775807,0,'PUR/{n}','never','UTC',1,'PUR/~n',1,'[\"PO-{n}\"]'),
('ring',1,1,1,3,1,NULL,'never','UTC',1,'~n',1,'[]'),
('shard',1,2,10,9223372036854775807,0,NULL,'never','UTC',1,'~n',1,'[]'),
('waybill',1,1,1,9223372036854775807,0,'{scope}-{n}','never','UTC',1,'~s-~n',1,'[]');
/*!40000 ALTER TABLE `serialno_series` ENABLE KEYS */;
UNLOCK TABLES;

--
-- Table structure for table `serialno_sources`
--

DROP TABLE IF EXISTS `serialno_sources`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `serialno_sources` (
  `series` varchar(191) NOT NULL,
  `table_name` varchar(64) NOT NULL,
  `column_name` varchar(64) NOT NULL,
  `scope_column` varchar(64) DEFAULT NULL,
  `date_column` varchar(64) DEFAULT NULL,
  `row_condition` text DEFAULT NULL,
  `trigger_stem` varchar(64) DEFAULT NULL COMMENT 'How the names of its triggers start, where the column is attached',
  PRIMARY KEY (`series`,`table_name`,`column_name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin COMMENT='Columns that hold the numbers of a series, as written by serialno apply';
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `serialno_sources`
--

LOCK TABLES `serialno_sources` WRITE;
/*!40000 ALTER TABLE `serialno_sources` DISABLE KEYS */;
INSERT INTO `serialno_sources` VALUES
('invoice','invoice','number','tenant','issued','status = \'posted\'','serialno_2f4d550d94fd54b4_e3b0'),
('lone','lone','no','tenant',NULL,NULL,'serialno_5f141b40f1387bfc_e3b0'),
('po','po','no',NULL,NULL,NULL,'serialno_438914b02628d061_e3b0'),
('waybill','old_waybill','no',NULL,NULL,NULL,NULL);
/*!40000 ALTER TABLE `serialno_sources` ENABLE KEYS */;
UNLOCK TABLES;

--
-- Table structure for table `taken`
--

DROP TABLE IF EXISTS `taken`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `taken` (
  `name` varchar(20) DEFAULT NULL,
  `n` bigint(20) DEFAULT NULL,
  UNIQUE KEY `name` (`name`,`n`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `taken`
--

LOCK TABLES `taken` WRITE;
/*!40000 ALTER TABLE `taken` DISABLE KEYS */;
INSERT INTO `taken` VALUES
('claim',1),
('claim',2),
('claim',3),
('claim',4),
('order',1),
('order',2),
('order',3),
('order',4),
('shard',2),
('shard',12),
('shard',22),
('shard',32),
('ticket',1),
('ticket',2),
('ticket',3),
('ticket',4),
('waybill',41),
('waybill',42),
('waybill',43),
('waybill',44);
/*!40000 ALTER TABLE `taken` ENABLE KEYS */;
UNLOCK TABLES;

--
-- Dumping routines for database 'db1'
--
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION' */ ;
/*!50003 DROP FUNCTION IF EXISTS `next_number` */;
/*!50003 SET @saved_cs_client      = @@character_set_client */ ;
/*!50003 SET @saved_cs_results     = @@character_set_results */ ;
/*!50003 SET @saved_col_connection = @@collation_connection */ ;
/*!50003 SET character_set_client  = utf8mb4 */ ;
/*!50003 SET character_set_results = utf8mb4 */ ;
/*!50003 SET collation_connection  = utf8mb4_bin */ ;
DELIMITER ;;
CREATE DEFINER=`root`@`localhost` FUNCTION `next_number`(p_series VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin, p_scope VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin, p_at VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin) RETURNS varchar(1000) CHARSET utf8mb4 COLLATE utf8mb4_bin
    READS SQL DATA
    SQL SECURITY INVOKER
    COMMENT 'serialno 0.1.0 94f8f3139c4f673d'
BEGIN
  DECLARE v_number BIGINT;
  DECLARE v_day DATE;
  DECLARE v_text, v_digits VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
  DECLARE v_width, v_year_starts, v_position, v_digit INT;
  DECLARE v_sum, v_seen INT DEFAULT 0;
  CALL serialno_document(p_series, p_scope, p_at, v_number, v_day, v_text, v_width, v_year_starts);
  SET v_text = DATE_FORMAT(v_day, v_text), v_digits = REPLACE(v_number, '-', '');
  SET v_text = REPLACE(v_text, '~n',
    CONCAT(IF(v_number < 0, '-', ''), REPEAT('0', v_width - LENGTH(v_digits)), v_digits));
  IF LOCATE('~', v_text) = 0 THEN
    RETURN v_text;
  END IF;
  SET v_text = REPLACE(v_text, '~q', ((MONTH(v_day) + 12 - v_year_starts) MOD 12 DIV 3 + 1)),
    v_text = REPLACE(v_text, '~F', LPAD((YEAR(v_day) - (MONTH(v_day) < v_year_starts)), 4, '0')),
    v_text = REPLACE(v_text, '~f', RIGHT((YEAR(v_day) - (MONTH(v_day) < v_year_starts)), 2)),
    v_text = REPLACE(v_text, '~E', RIGHT((YEAR(v_day) - (MONTH(v_day) < v_year_starts)) + (v_year_starts > 1), 4)),
    v_text = REPLACE(v_text, '~e', RIGHT((YEAR(v_day) - (MONTH(v_day) < v_year_starts)) + (v_year_starts > 1), 2)),
    v_text = REPLACE(v_text, '~s', REPLACE(RTRIM(p_scope), '~', '~t')),
    v_position = LOCATE('~l', v_text) - 1;
  WHILE v_position > 0 DO
    SET v_digit = ASCII(MID(v_text, v_position, 1)) - 48, v_position = v_position - 1;
    IF v_digit BETWEEN 0 AND 9 THEN
      SET v_seen = v_seen + 1,
        v_sum = v_sum + IF(v_seen MOD 2, v_digit * 2 - (v_digit > 4) * 9, v_digit);
    END IF;
  END WHILE;
  RETURN REPLACE(REPLACE(v_text, '~l', (10 - v_sum MOD 10) MOD 10), '~t', '~');
END
;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET character_set_client  = @saved_cs_client */ ;
/*!50003 SET character_set_results = @saved_cs_results */ ;
/*!50003 SET collation_connection  = @saved_col_connection */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION' */ ;
/*!50003 DROP FUNCTION IF EXISTS `next_sequence` */;
/*!50003 SET @saved_cs_client      = @@character_set_client */ ;
/*!50003 SET @saved_cs_results     = @@character_set_results */ ;
/*!50003 SET @saved_col_connection = @@collation_connection */ ;
/*!50003 SET character_set_client  = utf8mb4 */ ;
/*!50003 SET character_set_results = utf8mb4 */ ;
/*!50003 SET collation_connection  = utf8mb4_bin */ ;
DELIMITER ;;
CREATE DEFINER=`root`@`localhost` FUNCTION `next_sequence`(p_key VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin) RETURNS bigint(20)
    READS SQL DATA
    SQL SECURITY INVOKER
    COMMENT 'serialno 0.1.0 0693210ac3d93c7b'
BEGIN
  DECLARE v_number BIGINT;
  DECLARE v_start, v_step, v_max DECIMAL(20);
  DECLARE v_cycles BOOLEAN;
  CALL serialno_take(p_key, 1, v_number, v_start, v_step, v_max, v_cycles);
  RETURN v_number;
END
;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET character_set_client  = @saved_cs_client */ ;
/*!50003 SET character_set_results = @saved_cs_results */ ;
/*!50003 SET collation_connection  = @saved_col_connection */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION' */ ;
/*!50003 DROP FUNCTION IF EXISTS `next_serial` */;
/*!50003 SET @saved_cs_client      = @@character_set_client */ ;
/*!50003 SET @saved_cs_results     = @@character_set_results */ ;
/*!50003 SET @saved_col_connection = @@collation_connection */ ;
/*!50003 SET character_set_client  = utf8mb4 */ ;
/*!50003 SET character_set_results = utf8mb4 */ ;
/*!50003 SET collation_connection  = utf8mb4_bin */ ;
DELIMITER ;;
CREATE DEFINER=`root`@`localhost` FUNCTION `next_serial`(p_module VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin, p_ym VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin) RETURNS bigint(20)
    READS SQL DATA
    SQL SECURITY INVOKER
    COMMENT 'serialno 0.1.0 14f414a85b2d79b0'
BEGIN
  DECLARE v_number BIGINT;
  DECLARE v_day DATE;
  DECLARE v_template VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
  DECLARE v_width, v_year_starts INT;
  SET p_ym = TRIM(p_ym);
  IF p_ym REGEXP '^[1-9][0-9]{3}-?(0[1-9]|1[0-2])$' THEN
    SET p_ym = CONCAT(LEFT(p_ym, 4), '-', RIGHT(p_ym, 2), '-01');
  ELSEIF CHAR_LENGTH(p_ym) < 10 THEN
    CALL serialno_fail('22023', '? is not a year and month. Write it as 202701 or 2027-01, or pass a date.', p_ym);
  END IF;
  CALL serialno_document('next_serial', p_module, p_ym, v_number, v_day, v_template, v_width, v_year_starts);
  RETURN v_number;
END
;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET character_set_client  = @saved_cs_client */ ;
/*!50003 SET character_set_results = @saved_cs_results */ ;
/*!50003 SET collation_connection  = @saved_col_connection */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION' */ ;
/*!50003 DROP FUNCTION IF EXISTS `serialno_today` */;
/*!50003 SET @saved_cs_client      = @@character_set_client */ ;
/*!50003 SET @saved_cs_results     = @@character_set_results */ ;
/*!50003 SET @saved_col_connection = @@collation_connection */ ;
/*!50003 SET character_set_client  = utf8mb4 */ ;
/*!50003 SET character_set_results = utf8mb4 */ ;
/*!50003 SET collation_connection  = utf8mb4_bin */ ;
DELIMITER ;;
CREATE DEFINER=`root`@`localhost` FUNCTION `serialno_today`(p_series VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin) RETURNS date
    READS SQL DATA
    SQL SECURITY INVOKER
    COMMENT 'serialno 0.1.0 15946d1a7c9a91ca'
BEGIN
  DECLARE v_zone VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
  DECLARE v_day DATE;
  SET STATEMENT innodb_snapshot_isolation = OFF FOR SELECT MAX(time_zone) INTO v_zone
  FROM serialno_series WHERE name = p_series AND revision > 0 LOCK IN SHARE MODE;
  IF v_zone IS NULL THEN
    CALL serialno_fail(IF(p_series IS NULL, '22004', '22023'),
      'there is no series ?. Define it in serialno.toml and run serialno apply.', p_series);
  END IF;
  CALL serialno_in_zone(UTC_TIMESTAMP(), v_zone, v_day);
  RETURN v_day;
END
;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET character_set_client  = @saved_cs_client */ ;
/*!50003 SET character_set_results = @saved_cs_results */ ;
/*!50003 SET collation_connection  = @saved_col_connection */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION' */ ;
/*!50003 DROP PROCEDURE IF EXISTS `get_sequence_proc` */;
/*!50003 SET @saved_cs_client      = @@character_set_client */ ;
/*!50003 SET @saved_cs_results     = @@character_set_results */ ;
/*!50003 SET @saved_col_connection = @@collation_connection */ ;
/*!50003 SET character_set_client  = utf8mb4 */ ;
/*!50003 SET character_set_results = utf8mb4 */ ;
/*!50003 SET collation_connection  = utf8mb4_bin */ ;
DELIMITER ;;
CREATE DEFINER=`root`@`localhost` PROCEDURE `get_sequence_proc`(p_key VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin)
    MODIFIES SQL DATA
    SQL SECURITY INVOKER
    COMMENT 'serialno 0.1.0 97cfba32d56baef3'
BEGIN
  DECLARE v_number, v_max BIGINT;
  DECLARE v_joined BOOLEAN DEFAULT FALSE;
  DECLARE v_callers_id BIGINT UNSIGNED DEFAULT LAST_INSERT_ID();
  DECLARE EXIT HANDLER FOR SQLEXCEPTION
  BEGIN
    IF NOT (v_joined OR @@autocommit) THEN ROLLBACK AND NO CHAIN NO RELEASE; END IF;
    RESIGNAL;
  END;
  SET v_joined = @@in_transaction;
  IF NOT v_joined THEN
    SET STATEMENT innodb_snapshot_isolation = OFF FOR SELECT IFNULL(MAX(max_no), 999999) INTO v_max FROM serialno_series
WHERE name = SUBSTRING_INDEX(p_key, ':', 1) AND LOCATE(' :', p_key) <> LOCATE(':', p_key) - 1
LOCK IN SHARE MODE;
    SET STATEMENT innodb_snapshot_isolation = OFF FOR UPDATE `sequence` SET current_no = LAST_INSERT_ID(current_no + step)
WHERE `key` = p_key AND IF(current_no BETWEEN 0 AND v_max, step BETWEEN 1 AND v_max - current_no, FALSE);
IF ROW_COUNT() = 1 THEN
  SET v_number = LAST_INSERT_ID(), v_callers_id = LAST_INSERT_ID(v_callers_id);
END IF;
    IF NOT (v_joined OR @@autocommit) THEN COMMIT AND NO CHAIN NO RELEASE; END IF;
  END IF;
  IF v_number IS NULL THEN
    BEGIN
      DECLARE v_start, v_step, v_limit DECIMAL(20);
      DECLARE v_cycles BOOLEAN;
      CALL serialno_take(p_key, 1, v_number, v_start, v_step, v_limit, v_cycles);
      IF NOT (v_joined OR @@autocommit) THEN COMMIT AND NO CHAIN NO RELEASE; END IF;
    END;
  END IF;
  SELECT v_number AS current_no;
END
;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET character_set_client  = @saved_cs_client */ ;
/*!50003 SET character_set_results = @saved_cs_results */ ;
/*!50003 SET collation_connection  = @saved_col_connection */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION' */ ;
/*!50003 DROP PROCEDURE IF EXISTS `next_sequences` */;
/*!50003 SET @saved_cs_client      = @@character_set_client */ ;
/*!50003 SET @saved_cs_results     = @@character_set_results */ ;
/*!50003 SET @saved_col_connection = @@collation_connection */ ;
/*!50003 SET character_set_client  = utf8mb4 */ ;
/*!50003 SET character_set_results = utf8mb4 */ ;
/*!50003 SET collation_connection  = utf8mb4_bin */ ;
DELIMITER ;;
CREATE DEFINER=`root`@`localhost` PROCEDURE `next_sequences`(p_key VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin, p_count BIGINT)
    MODIFIES SQL DATA
    SQL SECURITY INVOKER
    COMMENT 'serialno 0.1.0 2b431e3ce8425675'
BEGIN
  DECLARE v_first, v_stride BIGINT;
  DECLARE v_start, v_step, v_max DECIMAL(20);
  DECLARE v_joined, v_cycles BOOLEAN DEFAULT FALSE;
  DECLARE EXIT HANDLER FOR SQLEXCEPTION
  BEGIN
    IF NOT (v_joined OR @@autocommit) THEN ROLLBACK AND NO CHAIN NO RELEASE; END IF;
    RESIGNAL;
  END;
  SET v_joined = @@in_transaction;
  IF NOT EXISTS (SELECT 1 FROM serialno_integers WHERE i = 999) THEN
    CALL serialno_fail('22023', 'table ? was emptied. Empty serialno_history too, and run serialno migrate.',
      'serialno_integers');
  END IF;
  CALL serialno_take(p_key, p_count, v_first, v_start, v_step, v_max, v_cycles);
  IF NOT (v_joined OR @@autocommit) THEN COMMIT AND NO CHAIN NO RELEASE; END IF;
  IF p_count = 1 OR p_count <= 1000 AND v_step BETWEEN 1 AND 1e15 AND v_first + (p_count - 1) * v_step <= v_max THEN
    SET v_stride = IF(p_count = 1, 0, v_step);
    SELECT v_first + i * v_stride AS current_no FROM serialno_integers WHERE i < p_count ORDER BY i;
  ELSE
    SELECT CAST(IF(v_first + (a.i * 10000 + b.i * 1000 + c.i) * v_step <= v_max, v_first + (a.i * 10000 + b.i * 1000 + c.i) * v_step, IF(v_cycles,
  v_start + (v_first + (a.i * 10000 + b.i * 1000 + c.i) * v_step - v_max - 1) DIV v_step * v_step
    MOD (v_max - v_start - (v_max - v_start) MOD v_step + v_step),
  NULL)) AS SIGNED) AS current_no
    FROM serialno_integers AS a STRAIGHT_JOIN serialno_integers AS b STRAIGHT_JOIN serialno_integers AS c
    WHERE a.i <= p_count DIV 10000 AND b.i <= LEAST(p_count DIV 1000, 9) AND c.i < p_count
      AND a.i * 10000 + b.i * 1000 + c.i < p_count
    ORDER BY a.i, b.i, c.i;
  END IF;
  IF NOT (v_joined OR @@autocommit) THEN COMMIT AND NO CHAIN NO RELEASE; END IF;
END
;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET character_set_client  = @saved_cs_client */ ;
/*!50003 SET character_set_results = @saved_cs_results */ ;
/*!50003 SET collation_connection  = @saved_col_connection */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION' */ ;
/*!50003 DROP PROCEDURE IF EXISTS `serialno_check_period` */;
/*!50003 SET @saved_cs_client      = @@character_set_client */ ;
/*!50003 SET @saved_cs_results     = @@character_set_results */ ;
/*!50003 SET @saved_col_connection = @@collation_connection */ ;
/*!50003 SET character_set_client  = utf8mb4 */ ;
/*!50003 SET character_set_results = utf8mb4 */ ;
/*!50003 SET collation_connection  = utf8mb4_bin */ ;
DELIMITER ;;
CREATE DEFINER=`root`@`localhost` PROCEDURE `serialno_check_period`(p_key VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin, p_resets VARCHAR(9))
    MODIFIES SQL DATA
    SQL SECURITY INVOKER
    COMMENT 'serialno 0.1.0 c49652d6dc88b87b'
BEGIN
  DECLARE v_period VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin DEFAULT SUBSTRING_INDEX(p_key, ':', -1);
  DECLARE v_day DATE;
  DECLARE v_valid BOOLEAN;
  IF p_resets IN ('yearly', 'quarterly') THEN
    SET v_valid = v_period REGEXP IF(p_resets = 'yearly', '^(0999|[1-9][0-9]{3})$', '^(0999|[1-9][0-9]{3})Q[1-4]$');
  ELSE
    CALL serialno_day(CONCAT_WS('-', LEFT(v_period, 4), MID(v_period, 5, 2),
      IF(p_resets = 'daily', MID(v_period, 7), '01')), '', v_day);
    SET v_valid = v_day IS NOT NULL;
  END IF;
  IF NOT v_valid OR LOCATE(':', p_key) = 0
    OR LENGTH(v_period) <> CASE p_resets WHEN 'yearly' THEN 4 WHEN 'daily' THEN 8 ELSE 6 END
  THEN
    CALL serialno_fail('22023',
      CONCAT('key ? does not end in a period of its ', p_resets, ' series. Let next_number make it.'), p_key);
  END IF;
END
;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET character_set_client  = @saved_cs_client */ ;
/*!50003 SET character_set_results = @saved_cs_results */ ;
/*!50003 SET collation_connection  = @saved_col_connection */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION' */ ;
/*!50003 DROP PROCEDURE IF EXISTS `serialno_day` */;
/*!50003 SET @saved_cs_client      = @@character_set_client */ ;
/*!50003 SET @saved_cs_results     = @@character_set_results */ ;
/*!50003 SET @saved_col_connection = @@collation_connection */ ;
/*!50003 SET character_set_client  = utf8mb4 */ ;
/*!50003 SET character_set_results = utf8mb4 */ ;
/*!50003 SET collation_connection  = utf8mb4_bin */ ;
DELIMITER ;;
CREATE DEFINER=`root`@`localhost` PROCEDURE `serialno_day`(p_at VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin, p_zone VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin, OUT v_day DATE)
    MODIFIES SQL DATA
    SQL SECURITY INVOKER
    COMMENT 'serialno 0.1.0 4d733aa503e61200'
day: BEGIN
  DECLARE v_rest, v_offset VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
  DECLARE v_sign INT;
  DECLARE EXIT HANDLER FOR SQLWARNING, 1292, 1366, 1441 SET v_day = NULL;
  SET p_at = TRIM(p_at), v_day = LEFT(p_at, 10), v_rest = UPPER(MID(p_at, 11));
  IF CAST(v_day AS BINARY) <> LEFT(p_at, 10) OR YEAR(v_day) < 1000 OR MONTH(v_day) * DAY(v_day) = 0 THEN
    SET v_day = NULL;
    LEAVE day;
  ELSEIF v_rest = '' THEN
    LEAVE day;
  ELSEIF v_rest NOT REGEXP CONCAT('^([T ]([01][0-9]|2[0-3]):[0-5][0-9](:([0-5][0-9]|60)([.][0-9]*)?)?)?',
    ' ?(Z|UTC|[+-](0[0-9]|1[0-5])(:?[0-5][0-9]){0,2})?$')
  THEN
    SET v_day = NULL;
    LEAVE day;
  END IF;
  SET v_rest = REPLACE(REPLACE(v_rest, 'UTC', '+00'), 'Z', '+00'),
    v_sign = LOCATE('+', v_rest) + LOCATE('-', v_rest);
  IF v_sign > 2 THEN
    SET v_offset = RPAD(REPLACE(MID(v_rest, v_sign + 1), ':', ''), 6, '0');
    CALL serialno_in_zone(
      v_day + INTERVAL MID(v_rest, 2, 2) * 3600 + MID(v_rest, 5, 2) * 60
        + IF(MID(v_rest, 7, 1) = ':', LEAST(MID(v_rest, 8, 2), '59'), 0)
        - IF(MID(v_rest, v_sign, 1) = '-', -1, 1)
          * (LEFT(v_offset, 2) * 3600 + MID(v_offset, 3, 2) * 60 + MID(v_offset, 5, 2)) SECOND,
      p_zone, v_day);
    SET v_day = IF(YEAR(v_day) < 1000, NULL, v_day);
  END IF;
END
;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET character_set_client  = @saved_cs_client */ ;
/*!50003 SET character_set_results = @saved_cs_results */ ;
/*!50003 SET collation_connection  = @saved_col_connection */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION' */ ;
/*!50003 DROP PROCEDURE IF EXISTS `serialno_document` */;
/*!50003 SET @saved_cs_client      = @@character_set_client */ ;
/*!50003 SET @saved_cs_results     = @@character_set_results */ ;
/*!50003 SET @saved_col_connection = @@collation_connection */ ;
/*!50003 SET character_set_client  = utf8mb4 */ ;
/*!50003 SET character_set_results = utf8mb4 */ ;
/*!50003 SET collation_connection  = utf8mb4_bin */ ;
DELIMITER ;;
CREATE DEFINER=`root`@`localhost` PROCEDURE `serialno_document`(
  p_series VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin, p_scope VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin, p_at VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin,
  OUT v_number BIGINT, OUT v_day DATE, OUT v_template VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin, OUT v_width INT, OUT v_year_starts INT)
    MODIFIES SQL DATA
    SQL SECURITY INVOKER
    COMMENT 'serialno 0.1.0 22f034442a3f4f4f'
BEGIN
  DECLARE v_resets VARCHAR(9);
  DECLARE v_zone VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
  DECLARE v_start, v_step, v_max DECIMAL(20);
  DECLARE v_cycles BOOLEAN;
  DECLARE CONTINUE HANDLER FOR NOT FOUND BEGIN END;
  IF p_series IS NULL OR p_scope IS NULL OR p_at IS NULL THEN
    CALL serialno_fail('22004', 'cannot take a number from ?: an argument is null. Empty text means no scope.', p_series);
  END IF;
  SET STATEMENT innodb_snapshot_isolation = OFF FOR SELECT resets, time_zone, year_starts, template, width
  INTO v_resets, v_zone, v_year_starts, v_template, v_width
  FROM serialno_series WHERE name = p_series AND revision > 0 LOCK IN SHARE MODE;
  IF v_resets IS NULL THEN
    CALL serialno_fail('22023', 'there is no series ?. Define it in serialno.toml and run serialno apply.', p_series);
  END IF;
  CALL serialno_day(p_at, v_zone, v_day);
  IF v_day IS NULL THEN
    CALL serialno_fail('22023', '? is not a date. Write it as 2027-01-31 or 2027-01-31 15:30:00+09:00.',
      p_at);
  END IF;
  CALL serialno_take(
    CONCAT_WS(':', RTRIM(p_series), NULLIF(RTRIM(p_scope), ''), CASE v_resets
      WHEN 'yearly' THEN LPAD((YEAR(v_day) - (MONTH(v_day) < v_year_starts)), 4, '0')
      WHEN 'quarterly' THEN CONCAT(LPAD((YEAR(v_day) - (MONTH(v_day) < v_year_starts)), 4, '0'), 'Q', ((MONTH(v_day) + 12 - v_year_starts) MOD 12 DIV 3 + 1))
      WHEN 'monthly' THEN DATE_FORMAT(v_day, '%Y%m')
      WHEN 'daily' THEN DATE_FORMAT(v_day, '%Y%m%d')
    END),
    1, v_number, v_start, v_step, v_max, v_cycles);
END
;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET character_set_client  = @saved_cs_client */ ;
/*!50003 SET character_set_results = @saved_cs_results */ ;
/*!50003 SET collation_connection  = @saved_col_connection */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION' */ ;
/*!50003 DROP PROCEDURE IF EXISTS `serialno_fail` */;
/*!50003 SET @saved_cs_client      = @@character_set_client */ ;
/*!50003 SET @saved_cs_results     = @@character_set_results */ ;
/*!50003 SET @saved_col_connection = @@collation_connection */ ;
/*!50003 SET character_set_client  = utf8mb4 */ ;
/*!50003 SET character_set_results = utf8mb4 */ ;
/*!50003 SET collation_connection  = utf8mb4_bin */ ;
DELIMITER ;;
CREATE DEFINER=`root`@`localhost` PROCEDURE `serialno_fail`(p_state CHAR(5), p_message VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin, p_subject VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin)
    MODIFIES SQL DATA
    SQL SECURITY INVOKER
    COMMENT 'serialno 0.1.0 ffb7bf0fb08560ac'
BEGIN
  DECLARE v_room INT DEFAULT 127 - CHAR_LENGTH(p_message);
  DECLARE v_message VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin DEFAULT REPLACE(p_message, '?', IFNULL(CONCAT('"',
    IF(CHAR_LENGTH(p_subject) > v_room, CONCAT(LEFT(p_subject, v_room - 3), '...'), p_subject),
    '"'), 'null'));
  CASE p_state
    WHEN '22001' THEN SIGNAL SQLSTATE '22001' SET MESSAGE_TEXT = v_message;
    WHEN '22004' THEN SIGNAL SQLSTATE '22004' SET MESSAGE_TEXT = v_message;
    WHEN '2200H' THEN SIGNAL SQLSTATE '2200H' SET MESSAGE_TEXT = v_message;
    ELSE SIGNAL SQLSTATE '22023' SET MESSAGE_TEXT = v_message;
  END CASE;
END
;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET character_set_client  = @saved_cs_client */ ;
/*!50003 SET character_set_results = @saved_cs_results */ ;
/*!50003 SET collation_connection  = @saved_col_connection */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION' */ ;
/*!50003 DROP PROCEDURE IF EXISTS `serialno_in_zone` */;
/*!50003 SET @saved_cs_client      = @@character_set_client */ ;
/*!50003 SET @saved_cs_results     = @@character_set_results */ ;
/*!50003 SET @saved_col_connection = @@collation_connection */ ;
/*!50003 SET character_set_client  = utf8mb4 */ ;
/*!50003 SET character_set_results = utf8mb4 */ ;
/*!50003 SET collation_connection  = utf8mb4_bin */ ;
DELIMITER ;;
CREATE DEFINER=`root`@`localhost` PROCEDURE `serialno_in_zone`(p_utc DATETIME, p_zone VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin, OUT v_day DATE)
    MODIFIES SQL DATA
    SQL SECURITY INVOKER
    COMMENT 'serialno 0.1.0 4e070c751137ecd7'
BEGIN
  DECLARE v_years INT DEFAULT 28 * CASE
    WHEN YEAR(p_utc) > 2037 THEN -CEIL((YEAR(p_utc) - 2037) / 28)
    WHEN YEAR(p_utc) < 1971 THEN CEIL((1971 - YEAR(p_utc)) / 28)
    ELSE 0 END;
  DECLARE v_like DATETIME DEFAULT p_utc + INTERVAL v_years YEAR;
  DECLARE v_local DATETIME DEFAULT CONVERT_TZ(v_like, '+00:00', IF(p_zone = 'UTC', '+00:00', p_zone));
  IF v_local IS NULL THEN
    CALL serialno_fail('22023', 'the server lacks the time zone ?. Load it with mysql_tzinfo_to_sql.', p_zone);
  END IF;
  SET v_day = DATE(p_utc + INTERVAL TIMESTAMPDIFF(SECOND, v_like, v_local) SECOND);
END
;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET character_set_client  = @saved_cs_client */ ;
/*!50003 SET character_set_results = @saved_cs_results */ ;
/*!50003 SET collation_connection  = @saved_col_connection */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION' */ ;
/*!50003 DROP PROCEDURE IF EXISTS `serialno_queue` */;
/*!50003 SET @saved_cs_client      = @@character_set_client */ ;
/*!50003 SET @saved_cs_results     = @@character_set_results */ ;
/*!50003 SET @saved_col_connection = @@collation_connection */ ;
/*!50003 SET character_set_client  = utf8mb4 */ ;
/*!50003 SET character_set_results = utf8mb4 */ ;
/*!50003 SET collation_connection  = utf8mb4_bin */ ;
DELIMITER ;;
CREATE DEFINER=`root`@`localhost` PROCEDURE `serialno_queue`(p_key VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin, p_may_hold BOOLEAN, OUT v_queue CHAR(41))
    MODIFIES SQL DATA
    SQL SECURITY INVOKER
    COMMENT 'serialno 0.1.0 826cee24d1c054b2'
queue: BEGIN
  DECLARE v_missing BOOLEAN DEFAULT NOT p_may_hold;
  DECLARE v_seconds, v_idle INT;
  DECLARE v_holder BIGINT UNSIGNED;
  DECLARE EXIT HANDLER FOR 1235 SET v_queue = NULL;
  DECLARE CONTINUE HANDLER FOR 1287 BEGIN END;
  IF @serialno_queue IS NOT NULL THEN
    DO RELEASE_LOCK(@serialno_queue);
  END IF;
  SET v_queue = CONCAT('serialno:', LEFT(SHA2(CONCAT(HEX(DATABASE()), ':', p_key), 256), 32));
  SET @serialno_queue = v_queue;
  IF NOT GET_LOCK(v_queue, 0) THEN
    IF p_may_hold AND @@tx_isolation <> 'SERIALIZABLE' AND NOT (@@log_bin AND @@binlog_format <> 'ROW') THEN
      SELECT COUNT(*) = 0 INTO v_missing FROM `sequence` WHERE `key` = p_key;
    END IF;
    SET v_seconds = IF(v_missing, LEAST(@@innodb_lock_wait_timeout, 10), 0);
    waiting: WHILE v_seconds > 0 DO
      SET v_holder = IS_USED_LOCK(v_queue), v_seconds = v_seconds - 1;
      SELECT COUNT(*) INTO v_idle FROM information_schema.processlist
      WHERE id = v_holder AND command = 'Sleep';
      IF v_idle AND IS_USED_LOCK(v_queue) = v_holder THEN
        LEAVE waiting;
      ELSEIF GET_LOCK(v_queue, 1) THEN
        LEAVE queue;
      END IF;
    END WHILE;
    SET v_queue = NULL;
  END IF;
END
;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET character_set_client  = @saved_cs_client */ ;
/*!50003 SET character_set_results = @saved_cs_results */ ;
/*!50003 SET collation_connection  = @saved_col_connection */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION' */ ;
/*!50003 DROP PROCEDURE IF EXISTS `serialno_take` */;
/*!50003 SET @saved_cs_client      = @@character_set_client */ ;
/*!50003 SET @saved_cs_results     = @@character_set_results */ ;
/*!50003 SET @saved_col_connection = @@collation_connection */ ;
/*!50003 SET character_set_client  = utf8mb4 */ ;
/*!50003 SET character_set_results = utf8mb4 */ ;
/*!50003 SET collation_connection  = utf8mb4_bin */ ;
DELIMITER ;;
CREATE DEFINER=`root`@`localhost` PROCEDURE `serialno_take`(
  p_key VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin, p_count BIGINT, OUT v_first BIGINT,
  OUT v_start DECIMAL(20), OUT v_step DECIMAL(20), OUT v_max DECIMAL(20), OUT v_cycles BOOLEAN)
    MODIFIES SQL DATA
    SQL SECURITY INVOKER
    COMMENT 'serialno 0.1.0 f10f5eb85229f9a6'
take: BEGIN
  DECLARE v_callers_id BIGINT UNSIGNED DEFAULT LAST_INSERT_ID();
  DECLARE v_tag VARBINARY(11) DEFAULT CONCAT(CRC32(CONCAT(HEX(DATABASE()), ':', RTRIM(p_key))), ',');
  DECLARE v_committed BOOLEAN DEFAULT LOCATE(CONCAT('=', v_tag), @serialno_seen) > 0;
  IF v_committed AND p_count = 1 THEN
    SET STATEMENT innodb_snapshot_isolation = OFF FOR SELECT IFNULL(MAX(max_no), 999999) INTO v_max FROM serialno_series
WHERE name = SUBSTRING_INDEX(p_key, ':', 1) AND LOCATE(' :', p_key) <> LOCATE(':', p_key) - 1
LOCK IN SHARE MODE;
    SET STATEMENT innodb_snapshot_isolation = OFF FOR UPDATE `sequence` SET current_no = LAST_INSERT_ID(current_no + step)
WHERE `key` = p_key AND IF(current_no BETWEEN 0 AND v_max, step BETWEEN 1 AND v_max - current_no, FALSE);
IF ROW_COUNT() = 1 THEN
  SET v_first = LAST_INSERT_ID(), v_callers_id = LAST_INSERT_ID(v_callers_id);
END IF;
    IF v_first IS NOT NULL THEN
      LEAVE take;
    END IF;
  END IF;
  SET p_key = RTRIM(p_key);
  IF p_key IS NULL OR p_count IS NULL THEN
    CALL serialno_fail('22004', 'cannot take a number from ?: an argument is null. Pass a value for each.', p_key);
  ELSEIF CHAR_LENGTH(p_key) > 191 THEN
    CALL serialno_fail('22001', 'key ? is longer than 191 characters. Use a shorter key.', p_key);
  ELSEIF p_count NOT BETWEEN 0 AND 10000000 THEN
    CALL serialno_fail('22023', 'cannot take that many numbers from ?. Ask for 0 to 10000000.', p_key);
  ELSEIF p_count > 0 THEN
    CALL serialno_upsert(p_key, p_count, v_tag, v_committed, v_first, v_start, v_step, v_max, v_cycles);
  END IF;
END
;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET character_set_client  = @saved_cs_client */ ;
/*!50003 SET character_set_results = @saved_cs_results */ ;
/*!50003 SET collation_connection  = @saved_col_connection */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION' */ ;
/*!50003 DROP PROCEDURE IF EXISTS `serialno_upsert` */;
/*!50003 SET @saved_cs_client      = @@character_set_client */ ;
/*!50003 SET @saved_cs_results     = @@character_set_results */ ;
/*!50003 SET @saved_col_connection = @@collation_connection */ ;
/*!50003 SET character_set_client  = utf8mb4 */ ;
/*!50003 SET character_set_results = utf8mb4 */ ;
/*!50003 SET collation_connection  = utf8mb4_bin */ ;
DELIMITER ;;
CREATE DEFINER=`root`@`localhost` PROCEDURE `serialno_upsert`(
  p_key VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin, p_count BIGINT, p_tag VARBINARY(11), p_committed BOOLEAN, OUT v_first BIGINT,
  OUT v_start DECIMAL(20), OUT v_step DECIMAL(20), OUT v_max DECIMAL(20), OUT v_cycles BOOLEAN)
    MODIFIES SQL DATA
    SQL SECURITY INVOKER
    COMMENT 'serialno 0.1.0 c0308b05211b773d'
upsert: BEGIN
  DECLARE v_revision, v_own_step BIGINT;
  DECLARE v_callers_id BIGINT UNSIGNED DEFAULT LAST_INSERT_ID();
  DECLARE v_refused_under VARCHAR(41);
  DECLARE v_resets VARCHAR(9);
  DECLARE v_created, v_refused BOOLEAN;
  DECLARE v_queue CHAR(41);
  DECLARE CONTINUE HANDLER FOR NOT FOUND BEGIN END;
  LOOP
    SET v_revision = 0, v_start = 1, v_step = 1, v_max = 999999, v_cycles = TRUE, v_resets = 'never';
    SET STATEMENT innodb_snapshot_isolation = OFF FOR SELECT revision, start_no, step, max_no, cycles, resets
    INTO v_revision, v_start, v_step, v_max, v_cycles, v_resets FROM serialno_series
WHERE name = SUBSTRING_INDEX(p_key, ':', 1) AND LOCATE(' :', p_key) <> LOCATE(':', p_key) - 1
LOCK IN SHARE MODE;
    SET v_step = IFNULL(v_own_step, v_step), v_refused = FALSE;
    IF v_resets <> 'never' THEN
      CALL serialno_check_period(p_key, v_resets);
    END IF;
    IF p_committed IS NOT TRUE THEN
      SET v_created = LOCATE(CONCAT('+', p_tag), @serialno_seen) > 0;
      CALL serialno_queue(p_key, (v_created OR LENGTH(@serialno_seen) = 3000) IS TRUE, v_queue);
    END IF;
    BEGIN
      DECLARE CONTINUE HANDLER FOR 1048, 1264, 1690 SET v_refused = TRUE;
      DECLARE EXIT HANDLER FOR SQLEXCEPTION
      BEGIN
        DO LAST_INSERT_ID(v_callers_id), IF(v_queue IS NULL, 0, RELEASE_LOCK(v_queue));
        RESIGNAL;
      END;
      SET STATEMENT innodb_snapshot_isolation = OFF FOR INSERT INTO `sequence` (`key`, current_no, step)
      VALUES (p_key,
        IF(LAST_INSERT_ID(CAST(v_start AS SIGNED)) IS NULL OR v_own_step IS NOT NULL, v_start,
          IF(v_start + (p_count - 1) * v_step <= v_max, v_start + (p_count - 1) * v_step, IF(v_cycles,
  v_start + (v_start + (p_count - 1) * v_step - v_max - 1) DIV v_step * v_step
    MOD (v_max - v_start - (v_max - v_start) MOD v_step + v_step),
  NULL))),
        IF(v_revision = IFNULL((SELECT revision FROM serialno_series
WHERE name = SUBSTRING_INDEX(p_key, ':', 1) AND LOCATE(' :', p_key) <> LOCATE(':', p_key) - 1
LOCK IN SHARE MODE), 0), v_step, NULL))
      ON DUPLICATE KEY UPDATE
        current_no = CAST(LAST_INSERT_ID(CAST(
          IF(step < 1 AND v_revision > 0, NULL,
            IF(current_no > v_max - step, IF(v_cycles, v_start, NULL), current_no + step))
          AS SIGNED)) AS SIGNED),
        current_no = IF(p_count = 1, current_no,
          IF(step = v_step, IF(current_no + (p_count - 1) * v_step <= v_max, current_no + (p_count - 1) * v_step, IF(v_cycles,
  v_start + (current_no + (p_count - 1) * v_step - v_max - 1) DIV v_step * v_step
    MOD (v_max - v_start - (v_max - v_start) MOD v_step + v_step),
  NULL)), NULL));
      IF p_committed IS NOT TRUE AND v_created IS NOT TRUE THEN
        SET @serialno_seen =
          LEFT(CONCAT(IF(v_refused OR ROW_COUNT() <> 2, '+', '='), p_tag, IFNULL(@serialno_seen, '')), 3000);
      END IF;
      SET v_first = CAST(LAST_INSERT_ID() AS SIGNED);
      DO LAST_INSERT_ID(v_callers_id), IF(v_queue IS NULL, 0, RELEASE_LOCK(v_queue));
    END;
    IF NOT v_refused THEN
      LEAVE upsert;
    END IF;
    SET STATEMENT innodb_snapshot_isolation = OFF FOR SELECT MAX(step) INTO v_own_step FROM `sequence` WHERE `key` = p_key FOR UPDATE;
    IF v_own_step < 1 AND v_revision > 0 THEN
      CALL serialno_fail('22023', 'counter ? would repeat its numbers. Give its row a step of 1 or more.', p_key);
    ELSEIF v_refused_under = CONCAT_WS(' ', v_revision, v_own_step) THEN
      CALL serialno_fail('2200H', 'counter ? is used up. Raise the max of its series, or let it cycle.', p_key);
    END IF;
    SET v_refused_under = CONCAT_WS(' ', v_revision, v_own_step);
  END LOOP;
END
;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET character_set_client  = @saved_cs_client */ ;
/*!50003 SET character_set_results = @saved_cs_results */ ;
/*!50003 SET collation_connection  = @saved_col_connection */ ;
/*!40103 SET TIME_ZONE=@OLD_TIME_ZONE */;

/*!40101 SET SQL_MODE=@OLD_SQL_MODE */;
/*!40014 SET FOREIGN_KEY_CHECKS=@OLD_FOREIGN_KEY_CHECKS */;
/*!40014 SET UNIQUE_CHECKS=@OLD_UNIQUE_CHECKS */;
/*!40101 SET CHARACTER_SET_CLIENT=@OLD_CHARACTER_SET_CLIENT */;
/*!40101 SET CHARACTER_SET_RESULTS=@OLD_CHARACTER_SET_RESULTS */;
/*!40101 SET COLLATION_CONNECTION=@OLD_COLLATION_CONNECTION */;
/*!40111 SET SQL_NOTES=@OLD_SQL_NOTES */;

-- Dump completed on 2027-01-02 16:16:53
